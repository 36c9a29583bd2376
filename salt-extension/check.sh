#!/bin/sh
# Lints, type-checks and tests the extension in a throwaway virtual environment.
# What needs a real Salt is tested in test/e2e/extension*.test.ts.
set -eu
cd "$(dirname "$0")"

tests=../test/salt-extension
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 -m venv "$work/venv"
PATH="$work/venv/bin:$PATH"
# pip builds in place, so it gets a copy.
mkdir "$work/package"
cp -R pyproject.toml src "$work/package"
pip install --quiet --disable-pip-version-check "$work/package[check]"

ruff check --no-cache --config pyproject.toml . "$tests"
ruff format --no-cache --config pyproject.toml --check . "$tests"
mypy --cache-dir "$work/mypy"
pytest --quiet -p no:cacheprovider "$tests"

# Installs packages from files. It is only for minions whose apt and dpkg work in a folder of the lab.
security updates:
  pkg.installed:
    - refresh: False
    - sources:
{%- for name, file in pillar['debs'].items() %}
        - {{ name }}: {{ file }}
{%- endfor %}

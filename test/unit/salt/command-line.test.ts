import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shortenCommand } from '../../../exporter/src/salt/command-line.ts';
import { readable } from '../../../exporter/src/salt/error-text.ts';
import { Scrubber } from '../../../exporter/src/salt/scrub.ts';

test.each([
  'systemctl daemon-reload && systemctl restart nginx',
  'apt-get -y install python3-pip libssl-dev',
  './manage.py migrate --noinput',
  'tar -xzf /tmp/app-1.2.3.tar.gz -C /opt/app',
  'docker compose -f /srv/app/compose.yml up -d',
  'certbot renew --quiet >/dev/null 2>&1',
  'chown -R www-data:www-data /var/www; chmod 0755 /var/www',
  'test -f /etc/ready || exit 1',
  'salt://scripts/setup.sh --force',
  'pip install -r requirements.txt',
  '/usr/bin/git rebase --abort',
  'shopctl cache clear',
  'if [ -d /srv ]; then reboot; fi',
  'sudo -u deploy make -j4 install',
  'bash -c "npm ci && npm run build"',
  '"C:\\Program Files\\App\\setup.exe" /quiet',
  '/opt/app/bin/check --config=/etc/app/app.yml',
])('keeps all of: %s', (line) => expect(shortenCommand(line)).toBe(line));

/** `%` stands for the password, and `#` for what is redacted. */
const WITH_PASSWORDS = [
  ["echo 'svc:%' | chpasswd", 'echo # | chpasswd'],
  ['echo % | docker login -u ci --password-stdin', 'echo # | docker login -u ci --password-stdin'],
  ['mysqladmin -u root password %', 'mysqladmin -u # password #'],
  ['mysql -p% < /tmp/a.sql', 'mysql -p# < /tmp/a.sql'],
  ['mysql -pab&%', 'mysql -pab #'],
  ['sudo -u postgres psql -c "ALTER USER app PASSWORD \'%\'"', 'sudo -u postgres psql -c #'],
  ['bash -c "echo % | passwd --stdin carol"', 'bash -c "echo # | passwd --stdin #"'],
  ['curl -fsS https://bob:%@hooks.example/T0/%', 'curl -fsS https://#@hooks.example/#'],
  ['kubectl create secret generic db --from-literal=p=%', 'kubectl create secret # db --from-literal=#'],
  ['rabbitmqctl add_user carol %', 'rabbitmqctl add_user #'],
  ['vault operator unseal %', 'vault operator unseal #'],
  ['redis-cli -a % ping', 'redis-cli -a # ping'],
  ['net user backups % /add', 'net user # /add'],
  ['openssl pkcs12 -export -passout pass:%', 'openssl pkcs12 -export -passout #'],
  ['htpasswd -b /etc/nginx/users carol %', 'htpasswd -b /etc/nginx/users #'],
  ['/usr/local/bin/setup.sh %', '/usr/local/bin/setup.sh #'],
  ['mkpasswd %', 'mkpasswd #'],
  ['dbsetup %', 'dbsetup #'],
  ['sudo provision % --force', 'sudo provision # --force'],
  ['PGPASSWORD=% pg_dump -h db1 > /backup/shop.sql', 'PGPASSWORD=# pg_dump -h db1 > /backup/shop.sql'],
  ['chpasswd <<< %', 'chpasswd <<< #'],
  ['chpasswd <<EOF\n%\nEOF', 'chpasswd << #'],
  ['set -e\n# was %\ntailscale up \\\n  --authkey %\n', 'set -e; tailscale up --authkey #'],
  ['ConvertTo-SecureString % -AsPlainText', 'ConvertTo-SecureString # -AsPlainText'],
  ['setup.exe /key:%', 'setup.exe #'],
];

test.each(WITH_PASSWORDS)('drops the password of: %s', (line, short) => {
  expect(shortenCommand(line.replaceAll('%', 'swordfish'))).toBe(short.replaceAll('#', '[redacted]'));
});

test('no password is kept, whatever its characters', () => {
  const password = fc.stringMatching(/^[a-zA-Z\d/+_.@!=-]{0,6}Zq7x[a-zA-Z\d/+_.@!=&;-]{2,12}$/);
  const check = ([line], given) => {
    expect(shortenCommand(line.replaceAll('%', () => given))).not.toContain('Zq7x');
  };
  fc.assert(fc.property(fc.constantFrom(...WITH_PASSWORDS), password, check), { seed: 5, numRuns: 2000 });
});

test.each([
  'Command "echo "%" | realm join" run (exit code 1)',
  "Command 'net user carol %' failed with return code: 2",
  'Cron backup -p % for user root failed to commit with error',
  'One or more requisite failed: web.nginx, base.echo a, % | chpasswd',
  `The following requisites were not found:\n${' '.repeat(19)}require:\n${' '.repeat(23)}cmd: net user carol %\n`,
  'Referenced state does not exist for requisite [require: (cmd: net user a %)] in state [net user b %] in SLS [x]',
  "State 'echo 'a:%' | chpasswd' in SLS 'a' is not formed as a list",
  "Rendering SLS 'base:a' failed: found conflicting ID 'net user carol %'\n  in line 4",
  "The conflicting ID is 'net user carol %' and is found in SLS 'base:a' and SLS 'base:b'",
  'A recursive requisite was found, SLS "a" ID "net user a %" ID "net user b %"',
])('shortens the command line in: %s', (message) => {
  const text = message.replaceAll('%', 'swordfish');
  expect(readable(text, new Scrubber())).not.toContain('swordfish');
  expect(readable(text, new Scrubber())).toContain('[redacted]');
});

test.each([
  "State 'pkg.foo' was not found in SLS 'web' Reason: 'pkg.foo' is not available.",
  "ID 'Install the web server' in SLS 'web' is not a dictionary",
  'One or more requisite failed: web.nginx, web.Install the web server',
  "Command 'rsync' not found",
])('leaves "%s" as it is', (message) => expect(readable(message, new Scrubber())).toBe(message));

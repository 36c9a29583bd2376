/** Words that let more of a command line be kept. A word that is missing here only makes a command line shorter. */

const words = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

/** What follows one of these is another command. */
export const WRAPPERS = words(`
  sudo doas env export nohup time timeout nice ionice exec xargs command setsid stdbuf npx
  if then elif else while until do ! {`);

/** These take a script after `-c`. */
export const SHELLS = words('sh bash dash ash ksh zsh su runuser');

/** The operands of these are names of units, packages, files or accounts. */
export const TAKES_NAMES = words(`
  systemctl service journalctl supervisorctl rc-service rc-update update-rc.d chkconfig sv svcadm
  apt apt-get apt-mark apt-cache dpkg dpkg-reconfigure yum dnf rpm zypper apk pacman snap brew
  a2enmod a2dismod a2ensite a2dissite a2enconf a2disconf update-alternatives modprobe rmmod
  cd ls cat cp mv rm ln mkdir rmdir touch chmod chown chgrp tar stat which id getent pgrep pkill killall sleep`);

/** The first argument of these is a subcommand, or a build's target. */
export const TAKES_SUBCOMMAND = words(`
  git docker podman kubectl kubeadm helm crictl vault consul nomad terraform aws az gcloud certbot
  npm yarn pnpm pip pip3 gem bundle composer cargo go make mvn gradle rake rails django-admin
  ip ufw nmcli hostnamectl timedatectl localectl loginctl apachectl rabbitmqctl etcdctl zfs zpool virsh choco`);

/** Interpreters, and programs that print or hash their arguments, take no subcommand. */
export const TAKES_TEXT =
  /^(?:echo|printf?|yes|expect|send|logger|[ef]?grep|sed|awk|test|set|sh|py|pl|rb)$|^write-|pass|pwd|crypt|hash|secret|token|auth|login|unlock|key|cred/i;

/** The long flags of these begin with one dash. */
export const ONE_DASH_FLAGS = words('openssl keytool find java terraform packer vault consul nomad go powershell pwsh');

/** Subcommands that are kept after any program, and further on than straight after it. */
export const SUBCOMMANDS = words(`
  add agent apply auth backup bootstrap build bundle cache cert certonly check checkout clean clear clone cluster
  collectstatic commit compile compose config configure connect container copy cordon cp create daemon database db
  delete deploy deployment describe destroy diff disable disconnect down download drain drop dump enable exec export
  fetch flush generate get group host image import info init inspect install join kill leave link list load lock login
  logout logs ls migrate mount network new node operator password patch pause ping plan plugin pod prune publish pull
  purge push put rebuild refresh register reload remove renew repo reset resource restart restore resume revoke rm
  rollback rollout rotate run save scale secret seed server service set setup show snapshot start status stop submodule
  sync system tag token uncordon uninstall unlock unseal up update upgrade upload user validate verify version volume wait`);

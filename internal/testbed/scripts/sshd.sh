cd .bed
for account in root user; do
	install -d -o $account -m 700 /home/$account/.ssh
	install -o $account -m 600 id_ed25519 authorized_keys known_hosts config /home/$account/.ssh
done
mkdir /run/sshd
/usr/sbin/sshd -f /dev/null -h "$PWD/id_ed25519" -E /run/sshd.log -o PasswordAuthentication=no -o MaxStartups=100
until [ -s /run/sshd.pid ]; do sleep 0.01; done

# One key serves every host and account of the bed.
cd .bed
ssh-keygen -q -t ed25519 -N '' -f id_ed25519
cp id_ed25519.pub authorized_keys
echo "* $(cat id_ed25519.pub)" >known_hosts
# The default, post-quantum exchange would take most of a test's time.
echo 'KexAlgorithms curve25519-sha256' >config

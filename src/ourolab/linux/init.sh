#!/busybox sh
# The first process of a full kernel. If a command fails it ends, and the kernel panics.
set -ex
/busybox --install -s /bin
export PATH=/bin
mount -t proc proc /proc
mount -t devtmpfs dev /dev
cat /proc/version
[ "$(nproc)" = 2 ]

# Read the disk, write to it, and read that back once the cache has gone with the mount.
mount -t ext4 /dev/vda /mnt
(cd /mnt && sha256sum -c sum)
gzip /mnt/text
umount /mnt
mount -t ext4 /dev/vda /mnt
(cd /mnt && gunzip text.gz && sha256sum -c sum)
umount /mnt

ifconfig lo 127.0.0.1 up
ping -c 2 127.0.0.1 | grep ' 2 packets received'

echo "ourolab: every check passed"
poweroff -f

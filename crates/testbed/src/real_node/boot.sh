#!/bin/busybox sh
# shellcheck shell=dash
# The first process of a real node. The testbed has unpacked the node's settings and images in /node.
set -eu
export PATH=/usr/sbin:/usr/bin:/sbin:/bin:/busybox

busybox mkdir -p /busybox /proc /sys /run /dev/pts /dev/shm /use /var/log /etc/cni/net.d
busybox mount -t proc proc /proc
busybox --install -s /busybox
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tmpfs tmpfs /run
mount -t devpts devpts /dev/pts
mount --make-rshared /
ln -s /proc/self/fd/0 /dev/stdin
busybox modprobe -a overlay veth virtio_pci virtio_net virtio_console

hostname real
echo '127.0.0.1 localhost' >/etc/hosts
echo 'root:x:0:0::/:/bin/sh' >/etc/passwd
cat /proc/sys/kernel/random/uuid >/etc/machine-id
touch /etc/resolv.conf
ip link set lo up
ip link set eth0 up
ip address add 10.96.0.15/24 dev eth0
ip route add default via 10.96.0.2
# The pods' addresses are within qemu's network, so answering for them takes the place of NAT.
echo 1 >/proc/sys/net/ipv4/ip_forward
echo 1 >/proc/sys/net/ipv4/conf/eth0/proxy_arp
echo 0 >/proc/sys/net/ipv4/neigh/eth0/proxy_delay
cat >/etc/cni/net.d/pods.conflist <<'END'
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.96.1.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}
]}
END

cat >/node/containerd.toml <<'END'
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/busybox:static"
cni.bin_dir = "/usr/lib/cni"
# Under emulation, runc takes several times as long to start a container.
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options.BinaryName = "crun"
END
export GOGC=400
containerd --config /node/containerd.toml --log-level warn &
until [ -S /run/containerd/containerd.sock ]; do sleep 1; done
for image in /node/images/*; do
    ctr --timeout 0 --connect-timeout 5m --namespace k8s.io images import "$image"
done

cat >/node/kubelet.yaml <<'END'
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
enableServer: false
failSwapOn: false
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
runtimeRequestTimeout: 5m
END
kubelet --housekeeping-interval 30s --config /node/kubelet.yaml --kubeconfig /node/kubeconfig &

# The testbed sends its commands through this port, which can be opened only once.
set -- /dev/vport*
sh <>"$1" >&0 2>&1

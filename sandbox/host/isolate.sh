#!/bin/sh
# Runs a command in namespaces of its own, then removes what the kernel does not.
#   isolate.sh RUN_DIRECTORY COMMAND...
#
# When the command exits, the kernel kills every process in its PID namespace, and their mounts and
# networks go with them. That leaves the run directory, and the cgroups that are named after it.
#
# A run directory is locked for as long as its sandbox lives. An unlocked one was left by a copy of
# this script that was killed, and is swept here. Nothing is ever signalled, so no other process can be hit.
set -eu
run=$1
shift
trap : PIPE # The owner, who reads stderr, may be dead by the time there is something to say.

remove() {
  name=${1##*/}
  tries=50
  for cgroup in /sys/fs/cgroup/"$name"-* /sys/fs/cgroup/*/"$name"-*; do
    # A cgroup stays busy until its killed processes have gone.
    while [ -d "$cgroup" ] && ! find "$cgroup" -depth -type d -exec rmdir {} + 2>/dev/null; do
      tries=$((tries - 1))
      [ "$tries" -gt 0 ] || { echo "cannot remove the cgroup $cgroup" >&2; return 1; }
      sleep 0.2
    done
  done
  rm -rf --one-file-system "$1"
}

# The parent's lock keeps another sandbox from sweeping this directory between mkdir and flock.
exec 8<"${run%/*}"
flock --wait 120 8
for other in "${run%-*}"-*; do
  if [ -d "$other" ] && [ ! -L "$other" ] && [ -O "$other" ]; then
    (flock --nonblock 9 && remove "$other") 9<"$other" || true
  fi
done
mkdir -m 700 "$run"
exec 9<"$run"
flock 9
exec 8<&-

# The shell is process 1 because it reaps orphans, which Node does not.
unshare --pid --fork --kill-child --mount-proc --net --ipc sh -c '"$@"; exit' init "$@" || true
remove "$run"

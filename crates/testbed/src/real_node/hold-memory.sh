#!/bin/busybox sh
# shellcheck shell=dash
# A container that uses as many MiB as the last line of the file $1 says.
trap exit TERM
tail -n 1 -f "$1" | while read -r mebibytes; do
    [ -z "$holder" ] || kill "$holder"
    # dd fills its buffer, and then waits for ever to write it.
    # shellcheck disable=SC2216
    dd if=/dev/zero bs="${mebibytes}M" count=1 | sleep infinity &
    holder=$!
done &
wait

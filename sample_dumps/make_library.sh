#!/bin/sh
# Captures library.hprof.xz from Library.java. Needs a JDK (17 was used) and xz.
set -eu

samples=$(cd "$(dirname "$0")" && pwd)
java=$(command -v java)
folder=$(mktemp -d /tmp/library.XXXXXX)
trap 'rm -r "$folder"' EXIT
cd "$folder"

# Inline concatenation keeps java.lang.invoke, and half the size, out of the dump.
javac -XDstringConcat=inline -d . "$samples/Library.java"

# A dump holds the environment and the system properties, so both are made neutral. The JVM reads the true
# values all the same: dumping after a collection that leaves no dead bytes behind gets rid of them.
env -i "$java" -Xshare:off -Xmx64m -XX:-UsePerfData \
    -XX:+UseSerialGC -XX:MarkSweepDeadRatio=0 -XX:+HeapDumpAfterFullGC -XX:HeapDumpPath=library.hprof \
    -Duser.name=user -Duser.home=/home/user -Duser.dir=/home/user -Duser.timezone=UTC -Dos.version=0 \
    -cp "$folder" Library

xz -9 --stdout library.hprof >"$samples/library.hprof.xz"

#!/bin/sh
# Usage: dist.sh DIR OS/ARCH...
# Builds a release archive for each platform in DIR, and lists their checksums
# in DIR/SHA256SUMS. Run it at the top of a git checkout.
set -eu

mkdir -p -- "$1"
out=$(CDPATH='' cd -- "$1" && pwd)
shift
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
trap 'exit 130' HUP INT TERM
# The archives must suit every user, and hold none of macOS's ._ files.
umask 022
export COPYFILE_DISABLE=1

archives=
for platform; do
	os=${platform%/*} arch=${platform#*/}
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -buildvcs=true -ldflags=-s -o "$stage/gofs" ./cmd/gofs
	version=$(go version -m "$stage/gofs" | awk '$1 == "mod" { print $3 }')
	if [ "$version" = "(devel)" ]; then
		echo "dist.sh: a release takes its version from git, and this is no checkout" >&2
		exit 1
	fi

	name=gofs-$version-$os-$arch
	top=$stage/$name
	mkdir -p "$top/bin" "$top/scripts"
	mv "$stage/gofs" "$top/bin"
	cp -R README.md CHANGELOG.md docs examples packaging "$top"
	(cd scripts && cp start-dfs.sh stop-dfs.sh on-workers.sh install.sh demo.sh scratch-cluster.sh "$top/scripts")
	chmod -R a+rX "$top"
	tar -czf "$out/$name.tar.gz" --owner=0 --group=0 --numeric-owner -C "$stage" "$name"
	echo "$out/$name.tar.gz"
	archives="$archives $name.tar.gz"
done

sum=sha256sum
command -v $sum >/dev/null || sum="shasum -a 256"
cd "$out"
# shellcheck disable=SC2086 # the names hold no spaces
$sum $archives >SHA256SUMS

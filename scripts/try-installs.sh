#!/usr/bin/env bash
# Installs viva in each way that docs/install.md gives, outside the checkout, and runs the demo from each.
#
# Usage: scripts/try-installs.sh [PROFILE [TARGET_DIR]]    (default: release, and target/installs)
# Needs cargo, git and python3. It tries the last commit, so commit first. Nothing is published.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
profile=${1:-release}
mkdir -p "${2:-$root/target/installs}"
CARGO_TARGET_DIR=$(cd "${2:-$root/target/installs}" && pwd)
export CARGO_TARGET_DIR
commit=$(git -C "$root" rev-parse HEAD)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Runs the demo in an empty folder, with no Rust on the PATH.
demo() {
    local way=$1 said
    shift
    said=$(cd "$(mktemp -d "$scratch/demo.XXXXXX")" && PATH=$scratch/tools/bin:/usr/bin:/bin "$@" demo 2>&1) ||
        { echo "$way: the demo failed: $said" >&2 && return 1; }
    said=$(grep -E '^[0-9]+ of [0-9]+ passed' <<<"$said") || { echo "$way: the demo gave no headline" >&2 && return 1; }
    echo "$way: $said"
}

git clone --quiet --no-checkout "$root" source
git -C source checkout --quiet "$commit"
python3 -m venv tools
tools/bin/pip install --quiet --disable-pip-version-check maturin==1.17.1 uv

# By way of the source distribution, so that a file which is missing from it shows.
(cd source && ../tools/bin/maturin build --quiet --sdist --profile "$profile" --out ../dist)
python3 -m venv user
user/bin/pip install --quiet --disable-pip-version-check --no-index dist/*.whl
demo pip "$scratch/user/bin/viva"
demo uvx uvx --quiet --offline --no-cache --from "$scratch"/dist/*.whl viva

(cd source && cargo package --quiet --locked --no-verify --target-dir ../packed)
tar -xzf packed/package/viva-exam-*.crate
cargo install --quiet --locked --profile "$profile" --root from-crate --path viva-exam-*/
demo crate "$scratch/from-crate/bin/viva"

cargo install --quiet --locked --profile "$profile" --root from-git --git "file://$root" --rev "$commit" viva-exam
demo git "$scratch/from-git/bin/viva"

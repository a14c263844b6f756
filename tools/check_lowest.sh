#!/bin/sh
# Run tests with the oldest version of each dependency that pyproject.toml allows.
# Usage: sh tools/check_lowest.sh [PYTEST ARGUMENTS], inside the development environment.
# The versions are laid over that environment, which is not changed.
# torchvision and transformers follow, to match. It all takes about 5 GB until the script ends.
set -eu
lowest=$(mktemp -d)
trap 'rm -rf "$lowest"' EXIT
packages='import sysconfig; print(sysconfig.get_path("purelib"))'
python -m venv "$lowest"
python -c "$packages" >"$("$lowest/bin/python" -c "$packages")/development.pth"
python - >"$lowest/pins.txt" <<'END'
import tomllib

with open("pyproject.toml", "rb") as file:
    for requirement in tomllib.load(file)["project"]["dependencies"]:
        print(requirement.replace(">=", "=="))
END
"$lowest/bin/python" -m pip install --quiet --no-compile --no-warn-conflicts --only-binary :all: \
  -r "$lowest/pins.txt" torchvision transformers
PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPATH=$PWD "$lowest/bin/python" -m pytest "$@"

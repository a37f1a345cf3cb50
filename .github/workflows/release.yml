# A tag such as v0.2.0 builds and tries the wheels, and publishes them. Started by hand, it publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - name: The tag is the crate's version
        if: github.event_name == 'push'
        run: test "$GITHUB_REF_NAME" = "v$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[0].version')"
      - run: cargo test --locked
      - uses: PyO3/maturin-action@v1
        with: {maturin-version: v1.17.1, command: sdist, args: --out dist}
      - uses: actions/upload-artifact@v6
        with: {name: dist-source, path: dist, if-no-files-found: error}

  wheel:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
          - {runner: macos-15-intel, target: x86_64-apple-darwin}
          - {runner: macos-15, target: aarch64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: PyO3/maturin-action@v1
        with:
          maturin-version: v1.17.1
          rust-toolchain: stable
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --compatibility pypi --out dist
      - id: built
        run: echo "wheel=$(echo dist/*.whl)" >>"$GITHUB_OUTPUT"
      - name: Examine an example with the wheel, through the action
        uses: ./
        with:
          package: ${{ steps.built.outputs.wheel }}
          args: examples/suites/support --replay examples/answers/support.jsonl --min-pass 100
      - run: viva demo
      - uses: actions/upload-artifact@v6
        with: {name: "dist-${{ matrix.target }}", path: dist, if-no-files-found: error}

  github:
    if: github.event_name == 'push'
    needs: [source, wheel]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with: {pattern: dist-*, path: dist, merge-multiple: true}
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  # PyPI must know this workflow and the environment `pypi` as a trusted publisher of viva-exam.
  pypi:
    if: github.event_name == 'push'
    needs: [source, wheel]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with: {pattern: dist-*, path: dist, merge-multiple: true}
      - uses: astral-sh/setup-uv@v7
      - run: uv publish --trusted-publishing always dist/*

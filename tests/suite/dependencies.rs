//! What a game takes on by depending on the library.

use std::collections::BTreeSet;
use std::process::Command;

/// Every crate that building these packages builds, on this platform.
fn crates_behind(packages: &[&str]) -> BTreeSet<String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    cargo.args([
        "tree",
        "--offline",
        "--edges",
        "normal,build",
        "--prefix",
        "none",
    ]);
    let tree = cargo
        .args(packages.iter().flat_map(|package| ["--package", package]))
        .output()
        .unwrap();
    assert!(
        tree.status.success(),
        "{}",
        String::from_utf8_lossy(&tree.stderr)
    );
    let lines = String::from_utf8(tree.stdout).unwrap();
    lines
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .map(str::to_owned)
        .collect()
}

#[test]
fn the_library_brings_no_window_web_server_or_command_line() {
    let library = crates_behind(&[
        "backswing-host",
        "backswing-guest",
        "backswing-netem",
        "backswing-sim",
    ]);
    let executables = crates_behind(&["backswing"]);
    for unwanted in [
        "winit",
        "softbuffer",
        "axum",
        "hyper",
        "clap",
        "indicatif",
        "md5",
        "ureq",
        "quick-xml",
        "backswing-arena",
    ] {
        assert!(
            executables.contains(unwanted) && !library.contains(unwanted),
            "{unwanted}"
        );
    }
}

//! What was written against a release still builds and runs: its programs and its command lines.

use std::path::Path;

use backswing_guest::ConnectionError;

use crate::process::{BACKSWING, Sandbox};

/// Building these is the test. The example also brings a test of its own.
#[rustfmt::skip]
#[allow(warnings, clippy::all)]
#[path = "../samples/v1/programs"]
mod v1 {
    mod bad_link;
    mod host;
    mod play;
    mod snowball;
    mod threats;
}

#[rustfmt::skip]
#[allow(warnings, clippy::all)]
#[path = "../samples/v2/programs"]
mod v2 {
    mod bad_link;
    mod first_person;
    mod floors;
    mod host;
    mod own_transport;
    mod play;
    mod port_mapping;
    mod recipes;
    mod sim;
    mod snowball;
    #[path = "tag/main.rs"]
    mod tag;
    mod threats;
    mod turn;
}

/// With `--help` at the end, every flag and value is checked, and nothing runs.
fn is_accepted(command_line: &str) -> bool {
    let (name, arguments) = command_line.split_once(' ').unwrap();
    let program = Path::new(BACKSWING).with_file_name(name);
    let finished = Sandbox::new().run(program.to_str().unwrap(), &format!("{arguments} --help"));
    finished.code == Some(0)
}

#[test]
fn every_released_flag_is_still_accepted() {
    assert!(!is_accepted("backswing sim --tunning sharp"));
    assert!(!is_accepted("backswing sim --tuning blunt"));

    let v1 = include_str!("../samples/v1/flags.txt");
    let v2 = include_str!("../samples/v2/flags.txt");
    for line in v1.lines().chain(v2.lines()) {
        let needs_window =
            line.starts_with("backswing play") || line.starts_with("backswing-guest");
        if cfg!(feature = "window") || !needs_window {
            assert!(is_accepted(line), "{line}");
        }
    }
}

/// `cargo semver-checks` doesn't notice when a conversion goes.
#[test]
fn an_error_of_quinns_still_converts() {
    let error = ConnectionError::from(quinn::ConnectionError::TimedOut);
    assert!(matches!(error, ConnectionError::Lost(_)), "{error:?}");
}

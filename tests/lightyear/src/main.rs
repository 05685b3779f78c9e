//! Backswing's swarm or field on lightyear, set up to cost as little as we know how.
//!
//! A position is two 16-bit numbers and is all that is replicated. Nothing is marked for
//! prediction or interpolation, the host keeps no history, and it runs one frame a tick on one
//! thread. Inputs go 30 times a second, six steps at a time. In a field it uses lightyear's network
//! visibility. `--lz4` switches on its compression, which trades CPU time for bytes.

mod guests;
mod host;
mod protocol;
mod sight;

use std::process::ExitCode;
use std::time::Instant;

use bevy::prelude::*;

use crate::protocol::TICK;

fn main() -> ExitCode {
    let mut arguments: Vec<_> = std::env::args_os()
        .skip(1)
        .map(|text| text.to_string_lossy().into_owned())
        .collect();
    let is_compressed = arguments.pop_if(|last| last == "--lz4").is_some();
    let Some(mut apps) = apps(&arguments) else {
        eprintln!("usage: lightyear-side host IP:PORT SCENE [--lz4]");
        eprintln!("       lightyear-side guests IP:PORT SCENE COUNT [--lz4]");
        return ExitCode::from(2);
    };
    if is_compressed {
        for app in &mut apps {
            app.add_observer(protocol::compress);
        }
    }
    run(apps)
}

fn apps(arguments: &[String]) -> Option<Vec<App>> {
    let [role, address, scene, rest @ ..] = arguments else {
        return None;
    };
    let (address, scene) = (address.parse().ok()?, scene.parse().ok()?);
    match (role.as_str(), rest) {
        ("host", []) => Some(vec![host::app(address, scene)]),
        ("guests", [count]) => {
            let numbers = 0..count.parse().ok()?;
            Some(
                numbers
                    .map(|number| guests::app(address, scene, number))
                    .collect(),
            )
        }
        _ => None,
    }
}

/// Gives each app a frame in every tick, until one fails.
fn run(mut apps: Vec<App>) -> ExitCode {
    for app in &mut apps {
        app.finish();
        app.cleanup();
    }
    let mut due = Instant::now();
    while apps.iter().all(|app| app.should_exit().is_none()) {
        apps.iter_mut().for_each(App::update);
        due = (due + TICK).max(Instant::now());
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
    }
    ExitCode::FAILURE
}

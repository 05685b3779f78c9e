//! Several machines on one, for tests that cross a real network.

use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::process::Sandbox;

/// A network of its own, with no way out.
pub struct Namespace<'a> {
    here: &'a Sandbox,
    pub name: String,
}

impl<'a> Namespace<'a> {
    pub fn new(here: &'a Sandbox, role: &str) -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let number = MADE.fetch_add(1, Ordering::Relaxed);
        let name = format!("backswing-{}-{number}-{role}", std::process::id());
        here.run("ip", &format!("netns add {name}")).ok();
        Self { here, name }
    }

    pub fn ip(&self, arguments: &str) {
        self.here
            .run("ip", &format!("-netns {} {arguments}", self.name))
            .ok();
    }

    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new("ip");
        command
            .args(["netns", "exec", &self.name, program])
            .args(arguments.split_whitespace());
        command
    }
}

impl Drop for Namespace<'_> {
    fn drop(&mut self) {
        self.here.run("ip", &format!("netns delete {}", self.name));
    }
}

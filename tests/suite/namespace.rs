//! Several machines on one, for tests that cross a real network.

use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::process::{Finished, Running, Sandbox};

/// A network of its own, with no way out. It is deleted when dropped.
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
        let namespace = Self { here, name };
        namespace.ip("link set lo up");
        namespace
    }

    pub fn ip(&self, arguments: &str) {
        self.here
            .run("ip", &format!("-netns {} {arguments}", self.name))
            .ok();
    }

    /// Applies nftables commands.
    pub fn nft(&self, commands: &str) {
        let mut nft = self.command("nft", "");
        self.here.start_command(nft.arg(commands)).finish().ok();
    }

    pub fn add_bridge(&self, bridge: &str) {
        self.ip(&format!("link add name {bridge} up type bridge"));
    }

    /// Runs a cable from `port` of one of our bridges to `interface` of another machine.
    pub fn plug_in(&self, (bridge, port): (&str, &str), other: &Namespace, interface: &str) {
        self.ip(&format!(
            "link add name {port} master {bridge} up type veth peer name {interface} netns {}",
            other.name
        ));
        other.ip(&format!("link set dev {interface} up"));
    }

    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new("ip");
        command
            .args(["netns", "exec", &self.name, program])
            .args(arguments.split_whitespace());
        command
    }

    /// It runs ahead of other tests, since a host that is kept waiting freezes its guests too.
    pub fn start(&self, program: &str, arguments: &str) -> Running {
        let mut command = self.command("nice", "-n -15");
        command.arg(program).args(arguments.split_whitespace());
        self.here.start_command(&mut command)
    }

    pub fn run(&self, program: &str, arguments: &str) -> Finished {
        self.start(program, arguments).finish()
    }

    /// Starts the running test again on this machine, where [`role`] tells it what to do there.
    pub fn start_this_test(&self, role: &str) -> Running {
        let suite = std::env::current_exe().unwrap();
        let mut command = self.command("nice", "-n -15");
        command.arg(suite).args(["--ignored", "--nocapture"]);
        command.args(["--exact", std::thread::current().name().unwrap()]);
        self.here.start_command(command.env(ROLE, role))
    }
}

const ROLE: &str = "BACKSWING_TEST_ROLE";

/// What this process is for, if a test has started it inside a namespace.
pub fn role() -> Option<String> {
    std::env::var(ROLE).ok()
}

impl Drop for Namespace<'_> {
    fn drop(&mut self) {
        self.here.run("ip", &format!("netns delete {}", self.name));
    }
}

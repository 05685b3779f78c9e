//! Debian's coturn on the [`Internet`]'s server, configured as the manual says, and what to ask of it.

use std::time::{Duration, SystemTime};

use backswing_guest::{Summary, Way};
use backswing_shared::{TurnCredentials, read_json};

use crate::internet::{Internet, SERVER_IP};
use crate::namespace::Namespace;
use crate::process::*;

pub const SERVER: &str = "203.0.113.1:3478";
pub const SECRET: &str = "north-by-north-west";
pub const WITH_SECRET: &str = "--turn 203.0.113.1:3478 --turn-secret-file secret.txt";
pub const WITH_CREDENTIALS: &str = "--turn 203.0.113.1:3478 --turn-credentials-file turn.json";

/// The manual's `turnserver.conf`, with a secret.
pub fn configuration() -> String {
    let manual = include_str!("../../docs/hosting.md");
    let (_, from_block) = manual.split_once("```ini").unwrap();
    let (block, _) = from_block.split_once("```").unwrap();
    assert!(block.contains(SERVER_IP));
    block.replace("SECRET", SECRET)
}

/// It is killed when dropped. Its secret is in `secret.txt`.
pub fn start_coturn(here: &Sandbox, net: &Internet, configuration: &str) -> Running {
    here.write("secret.txt", format!("{SECRET}\n"));
    here.write("turnserver.conf", configuration);
    let arguments = format!(
        "-c {} --log-file stdout --pidfile turn.pid --db {}",
        here.path("turnserver.conf").display(),
        here.path("turn.db").display()
    );
    let coturn = net.server.start("turnserver", &arguments);
    wait_until("coturn listens", || {
        net.server.run("ss", "-Hlun").ok().contains(":3478")
    });
    coturn
}

/// As a game's own service would make them.
pub fn credentials(lifetime: Duration) -> TurnCredentials {
    TurnCredentials::from_secret(SECRET.as_bytes(), "north", SystemTime::now() + lifetime)
}

pub fn write_credentials(here: &Sandbox, credentials: &TurnCredentials) {
    let (username, password) = (credentials.username(), credentials.password());
    let json = serde_json::json!({ "username": username, "password": password });
    here.write("turn.new", json.to_string());
    std::fs::rename(here.path("turn.new"), here.path("turn.json")).unwrap();
}

/// Counts the packets that a machine takes in for itself, if they match an nftables expression.
pub struct Counter<'a>(&'a Namespace<'a>);

impl<'a> Counter<'a> {
    pub fn new(machine: &'a Namespace<'a>, matching: &str) -> Self {
        machine.nft(&format!(
            "table ip counting {{
                chain input {{ type filter hook input priority filter; {matching} counter; }}
            }}"
        ));
        Self(machine)
    }

    pub fn packets(&self) -> u64 {
        let listing = self.0.run("nft", "list table ip counting").ok();
        let (_, rest) = listing.split_once("packets ").unwrap();
        rest.split(' ').next().unwrap().parse().unwrap()
    }
}

/// A bot that attacks until it is stopped. Its files go to `run`.
pub struct Player<'a> {
    here: &'a Sandbox,
    pub process: Running,
}

impl<'a> Player<'a> {
    /// Once its terminal says that it goes this way.
    #[track_caller]
    pub fn join(here: &'a Sandbox, machine: &Namespace, way: Way) -> Self {
        let mut process = machine.start(BOTS, "invite.txt --bot snipe --out run");
        let news = format!("is {way}");
        wait_until(&format!("the connection {news}"), || {
            let has_ended = process.child.try_wait().unwrap().is_some();
            assert!(!has_ended, "the bot has ended: {}", process.stderr());
            process.stderr().contains(&news)
        });
        print!("{}", process.stderr());
        Self { here, process }
    }

    /// Waits until the host has judged a few more of its attacks.
    #[track_caller]
    pub fn plays_on(&self) {
        let judged = || self.here.read("run/hits.jsonl").lines().count();
        let enough = judged() + 3;
        wait_until("more attacks are judged", || judged() >= enough);
    }

    /// Stops it and the host. It has had one connection all along, and the audit passes.
    #[track_caller]
    pub fn finish(self, host: Running, way: Way) -> Summary {
        self.process.signal("TERM");
        let finished = self.process.finish();
        assert!(!finished.stderr.contains("reconnecting"), "{finished:?}");
        let table = finished.ok();
        assert!(way == Way::Direct || table.contains(&way.to_string()));
        host.signal("TERM");
        host.finish().ok();

        self.here.run(BACKSWING, "audit run").ok();
        let summary: Summary = read_json(self.here.path("run/guests/bot-1/summary.json")).unwrap();
        let figures = &summary.figures;
        println!(
            "{way}: {} of {} frames frozen, {} attacks",
            figures.frozen_frames, figures.frames, figures.attacks
        );
        assert!(summary.way == way && figures.attacks > 0, "{summary:?}");
        summary
    }
}

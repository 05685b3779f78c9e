//! A running lab, and a match for it to open.

use std::path::Path;
use std::time::Duration;

use backswing_arena::{Arena, Scene};
use backswing_bots::{Bot, Pattern};
use backswing_sim::{Run, Sim, SimGuest};
use serde_json::{Value, json};

use crate::browser::post;
pub use crate::browser::{Browser, web_client};
use crate::process::{BACKSWING, Running, Sandbox, wait_until};

/// It would end the element that holds a saved replay, and make one of its own.
pub const HOSTILE_NAME: &str = "</script><i id=harm>";

/// `backswing lab` on a free port of loopback.
pub struct Lab {
    pub url: String,
    _process: Running,
    pub sandbox: Sandbox,
}

impl Lab {
    pub fn start(sandbox: Sandbox, arguments: &str) -> Self {
        let process = sandbox.start(BACKSWING, &format!("lab --listen 127.0.0.1:0 {arguments}"));
        wait_until("the lab is ready", || {
            process.stdout().ends_with('\n') || !process.stderr().is_empty()
        });
        let url = process
            .stdout()
            .split_whitespace()
            .last()
            .map(str::to_owned);
        Self {
            url: url.unwrap_or_else(|| panic!("{}", process.stderr())),
            _process: process,
            sandbox,
        }
    }

    /// The answer, or the status and the cause of a refusal.
    pub fn post(&self, route: &str, wanted: Value) -> Result<String, String> {
        post(&format!("{}api/{route}", self.url), &wanted)
    }

    /// The opening run with some `name=value` changes.
    pub fn lesson(&self, changes: &str) -> Value {
        let changes: Vec<_> = changes
            .split_whitespace()
            .filter_map(|change| change.split_once('='))
            .collect();
        serde_json::from_str(
            &self
                .post("replay", json!({ "lesson": { "changes": changes } }))
                .unwrap(),
        )
        .unwrap()
    }

    /// A replay of some seconds of the opened run.
    pub fn clip(&self, clip: &Value) -> Value {
        serde_json::from_str(&self.post("replay", json!({ "clip": clip })).unwrap()).unwrap()
    }

    pub fn contents(&self) -> Value {
        serde_json::from_str(&self.get("api/opened")).unwrap()
    }

    pub fn get(&self, path: &str) -> String {
        let answer = web_client().get(format!("{}{path}", self.url)).call();
        answer.unwrap().body_mut().read_to_string().unwrap()
    }
}

/// The verdict that one pane of the first run shows, and when.
pub fn call(replay: &Value, pane: usize) -> (&str, f64) {
    let [call] = &replay["runs"][0]["panes"][pane]["calls"]
        .as_array()
        .unwrap()[..]
    else {
        panic!(
            "pane {pane} doesn't show one verdict: {}",
            replay["runs"][0]["findings"]
        );
    };
    (call["text"].as_str().unwrap(), call["t"].as_f64().unwrap())
}

pub fn headline(replay: &Value, run: usize) -> &str {
    replay["runs"][run]["findings"]["headline"]
        .as_str()
        .unwrap()
}

pub const YOU: usize = 0;
pub const FRIEND: usize = 1;
pub const HOST: usize = 2;

/// Saves a match in which far-off guests with awkward names graze a moving dummy.
pub fn save_a_match(folder: &Path) -> Run<Arena> {
    let guest = |name| {
        SimGuest::new(Bot::new(Pattern::Edge, 1))
            .name(name)
            .link("far".parse().unwrap())
    };
    let sim = Sim::new(Arena::new(Scene::Dummy, 1))
        .guest(guest(HOSTILE_NAME))
        .guest(guest("<script>"));
    sim.duration(Duration::from_secs(6))
        .frames(true)
        .out(folder)
        .run()
        .unwrap()
}

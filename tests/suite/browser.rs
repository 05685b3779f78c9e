//! A headless browser, steered through the few WebDriver commands that the tests and the
//! benchmarks need. It can look up no name, and so reaches only this machine.

use std::path::Path;
use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use ureq::Agent;

use super::marionette::Marionette;
use super::process::{Running, Sandbox, wait_until};

/// A name for this machine that Chromium doesn't know to be one, and so doesn't trust.
pub const STRANGE_NAME: &str = "pages.test";

pub struct Browser {
    driver: Driver,
    _process: Running,
    /// Downloads land here.
    pub sandbox: Sandbox,
}

enum Driver {
    Chromium { session: String },
    Firefox(Marionette),
}

/// The address of a page that `.ci/web` has built.
pub fn built_page(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("target/web/{name}.html"));
    assert!(path.exists(), "build {} with .ci/web", path.display());
    format!("file://{}", path.display())
}

impl Browser {
    /// Chromium.
    pub fn start() -> Self {
        Self::chromium(&[])
    }

    /// With more of its command-line flags.
    pub fn chromium(flags: &[&str]) -> Self {
        const READY: &str = "successfully on port ";
        let sandbox = Sandbox::new();
        let driver = sandbox.start_command(Command::new("chromedriver").arg("--port=0"));
        let port = || {
            let said = driver.stdout();
            Some(said.split_once(READY)?.1.split_once('.')?.0.to_owned())
        };
        wait_until("chromedriver is ready", || port().is_some());

        let quiet = "--headless --disable-gpu --disable-background-networking \
            --disable-component-update --disable-sync --no-first-run \
            --disable-dev-shm-usage --no-proxy-server --window-size=1340,1000";
        let names = format!(
            "--host-resolver-rules=MAP {STRANGE_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        );
        let mut args: Vec<_> = quiet.split_whitespace().collect();
        args.push(&names);
        args.extend(flags);
        // Chromium refuses to start its sandbox as root.
        args.extend(is_root(&sandbox).then_some("--no-sandbox"));
        let options = json!({
            "args": args,
            "prefs": { "download.default_directory": sandbox.path("") },
            // With these, a hidden tab would not be slowed as a player's is.
            "excludeSwitches": [
                "disable-background-timer-throttling",
                "disable-backgrounding-occluded-windows",
            ],
        });
        let url = format!("http://127.0.0.1:{}/session", port().unwrap());
        let wanted =
            json!({ "capabilities": { "alwaysMatch": { "goog:chromeOptions": options } } });
        let answer: Value = serde_json::from_str(&post(&url, &wanted).unwrap()).unwrap();
        let session = format!("{url}/{}", answer["value"]["sessionId"].as_str().unwrap());
        Self {
            driver: Driver::Chromium { session },
            _process: driver,
            sandbox,
        }
    }

    pub fn firefox() -> Self {
        let sandbox = Sandbox::new();
        let (process, marionette) = Marionette::start(&sandbox);
        Self {
            driver: Driver::Firefox(marionette),
            _process: process,
            sandbox,
        }
    }

    /// `path` follows the session's in WebDriver's address for the command.
    #[track_caller]
    pub fn command(&self, path: &str, body: Value) -> Value {
        match &self.driver {
            Driver::Chromium { session } => {
                let answer = post(&format!("{session}/{path}"), &body).unwrap();
                serde_json::from_str::<Value>(&answer).unwrap()["value"].take()
            }
            Driver::Firefox(marionette) => marionette.command(path, body),
        }
    }

    /// A command of Chromium's DevTools protocol.
    #[track_caller]
    pub fn devtools(&self, command: &str, params: Value) -> Value {
        self.command(
            "goog/cdp/execute",
            json!({ "cmd": command, "params": params }),
        )
    }

    /// Gives the tab's handle.
    pub fn open_in_new_tab(&self, url: &str) -> Value {
        let tab = self.command("window/new", json!({ "type": "tab" }));
        self.switch_to(&tab["handle"]);
        self.open(url);
        tab["handle"].clone()
    }

    pub fn switch_to(&self, tab: &Value) {
        self.command("window", json!({ "handle": tab }));
    }

    pub fn open(&self, url: &str) {
        self.command("url", json!({ "url": url }));
    }

    /// Has Chromium show this tab on a screen of that size, which is a touch screen if it is a
    /// phone's.
    pub fn use_screen(&self, width: u32, height: u32, is_phone: bool) {
        let scale = if is_phone { 2 } else { 1 };
        self.devtools(
            "Emulation.setDeviceMetricsOverride",
            json!({ "width": width, "height": height, "deviceScaleFactor": scale, "mobile": is_phone }),
        );
        self.devtools(
            "Emulation.setTouchEmulationEnabled",
            json!({ "enabled": is_phone, "maxTouchPoints": 5 }),
        );
    }

    /// Saves Chromium's picture as `NAME.png` in the folder that `BACKSWING_SCREENSHOTS` names, if
    /// any.
    pub fn offer_screenshot(&self, name: &str) {
        if let Some(folder) = std::env::var_os("BACKSWING_SCREENSHOTS") {
            let picture = self.devtools("Page.captureScreenshot", json!({}));
            let png = STANDARD.decode(picture["data"].as_str().unwrap()).unwrap();
            std::fs::write(Path::new(&folder).join(format!("{name}.png")), png).unwrap();
        }
    }

    /// The value of an expression in the page.
    pub fn eval(&self, expression: &str) -> Value {
        self.command(
            "execute/sync",
            json!({ "script": format!("return {expression}"), "args": [] }),
        )
    }

    /// The text that the first match of `selector` shows.
    pub fn text(&self, selector: &str) -> String {
        let text = self.eval(&format!("document.querySelector({selector:?})?.innerText"));
        text.as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn wait_for(&self, selector: &str, text: &str) {
        wait_until(&format!("{selector} says {text:?}"), || {
            self.text(selector).contains(text)
        });
    }

    #[track_caller]
    pub fn find(&self, selector: &str) -> Value {
        self.command(
            "element",
            json!({ "using": "css selector", "value": selector }),
        )
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.on_element(selector, "click", json!({}));
    }

    /// Gives an element the focus, and presses each of `keys`.
    #[track_caller]
    pub fn press(&self, selector: &str, keys: &str) {
        self.on_element(selector, "value", json!({ "text": keys }));
    }

    /// `action` is `keyDown` or `keyUp`.
    pub fn key(&self, action: &str, key: &str) {
        let keyboard =
            json!({ "type": "key", "id": "keys", "actions": [{ "type": action, "value": key }] });
        self.command("actions", json!({ "actions": [keyboard] }));
    }

    /// Puts a `mouse` or a `touch` down on an element, moves it to the right, and holds it there.
    pub fn hold(&self, pointer: &str, selector: &str, right: i32) {
        let actions = json!([
            { "type": "pointerMove", "origin": self.find(selector), "x": 0, "y": 0 },
            { "type": "pointerDown", "button": 0 },
            { "type": "pointerMove", "origin": "pointer", "x": right, "y": 0 },
        ]);
        let device = json!({
            "type": "pointer",
            "id": pointer,
            "parameters": { "pointerType": pointer },
            "actions": actions,
        });
        self.command("actions", json!({ "actions": [device] }));
    }

    pub fn let_go(&self) {
        match &self.driver {
            Driver::Chromium { session } => {
                let url = format!("{session}/actions");
                web_client().delete(url).call().unwrap();
            }
            Driver::Firefox(marionette) => {
                marionette.command("actions/release", json!({}));
            }
        }
    }

    #[track_caller]
    fn on_element(&self, selector: &str, command: &str, body: Value) {
        let found = self.find(selector);
        let id = found
            .as_object()
            .and_then(|found| found.values().next()?.as_str())
            .unwrap();
        self.command(&format!("element/{id}/{command}"), body);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        match &self.driver {
            Driver::Chromium { session } => {
                web_client().delete(session).call().ok();
            }
            Driver::Firefox(marionette) => marionette.quit(),
        }
    }
}

pub fn web_client() -> Agent {
    Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false)
        .build()
        .into()
}

pub fn post(url: &str, body: &Value) -> Result<String, String> {
    let mut answer = web_client()
        .post(url)
        .content_type("application/json")
        .send(body.to_string())
        .unwrap();
    let text = answer.body_mut().read_to_string().unwrap();
    if answer.status().is_success() {
        Ok(text)
    } else {
        Err(format!("{}: {text}", answer.status()))
    }
}

#[cfg(unix)]
fn is_root(sandbox: &Sandbox) -> bool {
    std::os::unix::fs::MetadataExt::uid(&sandbox.path("").metadata().unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &Sandbox) -> bool {
    false
}

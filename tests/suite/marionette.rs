//! Headless Firefox. Debian has no geckodriver, so this speaks Firefox's own form of WebDriver:
//! the same commands, by name, as `LENGTH:JSON` over TCP.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::process::{Running, Sandbox, wait_until};

pub struct Marionette(RefCell<BufReader<TcpStream>>);

impl Marionette {
    /// Its profile and its downloads go in `sandbox`.
    pub fn start(sandbox: &Sandbox) -> (Running, Self) {
        let preferences = json!({
            "marionette.port": 0,
            "browser.download.folderList": 2,
            "browser.download.dir": sandbox.path(""),
            "browser.download.alwaysOpenPanel": false,
            "network.dns.disabled": true,
            "network.trr.mode": 5,
            "network.proxy.type": 0,
            "network.captive-portal-service.enabled": false,
            "network.connectivity-service.enabled": false,
            "services.settings.server": "data:,#remote-settings-dummy/v1",
        });
        let mut lines = String::new();
        for (name, value) in preferences.as_object().unwrap() {
            lines += &format!("user_pref({name:?}, {value});\n");
        }
        std::fs::create_dir(sandbox.path("profile")).unwrap();
        sandbox.write("profile/user.js", lines);

        // Under Marionette it also switches off its updates, telemetry and other background traffic.
        let firefox = sandbox.start_command(
            Command::new("firefox-esr")
                .args(["--headless", "--marionette", "--no-remote", "--profile"])
                .arg(sandbox.path("profile"))
                .env("HOME", sandbox.path(""))
                .env("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1"),
        );
        let port = || sandbox.read("profile/MarionetteActivePort").trim().parse();
        wait_until("Firefox is ready", || port().is_ok());
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port().unwrap())).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_secs(120)))
            .unwrap();
        let marionette = Self(RefCell::new(BufReader::new(stream)));
        let _greeting = marionette.receive().unwrap();
        marionette.command("session", json!({}));
        (firefox, marionette)
    }

    /// Takes the path and the body of the command in WebDriver over HTTP.
    #[track_caller]
    pub fn command(&self, path: &str, mut body: Value) -> Value {
        let name = match path.split('/').collect::<Vec<_>>()[..] {
            ["session"] => "NewSession",
            ["url"] => "Navigate",
            ["window"] => "SwitchToWindow",
            ["window", "new"] => "NewWindow",
            ["execute", "sync"] => "ExecuteScript",
            ["actions"] => "PerformActions",
            ["actions", "release"] => "ReleaseActions",
            ["element"] => "FindElement",
            ["element", id, "click"] => {
                body["id"] = id.into();
                "ElementClick"
            }
            _ => panic!("{path} has no name here"),
        };
        let mut answer = self.call(&format!("WebDriver:{name}"), &body).unwrap();
        assert!(answer[2].is_null(), "{name}: {}", answer[2]);
        match answer[3].get_mut("value") {
            Some(value) => value.take(),
            None => answer[3].take(),
        }
    }

    pub fn quit(&self) {
        self.call("Marionette:Quit", &json!({})).ok();
    }

    /// The answer is its kind, its number, an error and a result.
    fn call(&self, name: &str, body: &Value) -> io::Result<Value> {
        let message = json!([0, 0, name, body]).to_string();
        let framed = format!("{}:{message}", message.len());
        self.0.borrow_mut().get_mut().write_all(framed.as_bytes())?;
        self.receive()
    }

    fn receive(&self) -> io::Result<Value> {
        let (mut stream, mut length) = (self.0.borrow_mut(), Vec::new());
        stream.read_until(b':', &mut length)?;
        length.pop();
        let mut message = vec![0; serde_json::from_slice(&length)?];
        stream.read_exact(&mut message)?;
        Ok(serde_json::from_slice(&message)?)
    }
}

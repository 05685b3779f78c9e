//! The TURN server that a host uses, and the files that hold its secret or its credentials.

use std::path::{Path, PathBuf};

use anyhow::Context;
use backswing_host::TurnOptions;
use backswing_shared::{Address, TurnCredentials};
use clap::{ArgGroup, Args};

use super::arguments::{Arguments, flag, path_flag};
use super::invites::read_text;

/// What comes before the secret in coturn's own configuration.
const SECRET_SETTING: &str = "static-auth-secret=";

#[derive(Args, Clone, Default)]
#[command(group = ArgGroup::new("turn_access").requires("turn"))]
pub(crate) struct TurnFlags {
    /// A STUN and TURN server, for an invite that works from anywhere
    #[arg(long, value_name = "HOST:PORT", requires = "turn_access")]
    pub turn: Option<Address>,
    /// The file with its shared secret (coturn's static-auth-secret)
    #[arg(long, value_name = "FILE", group = "turn_access")]
    pub turn_secret_file: Option<PathBuf>,
    /// Or a JSON file with a username and a password that expire; it is read again when it changes
    #[arg(long, value_name = "FILE", group = "turn_access")]
    pub turn_credentials_file: Option<PathBuf>,
}

impl TurnFlags {
    pub fn options(&self) -> anyhow::Result<Option<TurnOptions>> {
        let Some(server) = self.turn.clone() else {
            return Ok(None);
        };
        let options = match (&self.turn_secret_file, &self.turn_credentials_file) {
            (Some(path), _) => TurnOptions::with_secret(server, read_secret(path)?),
            (_, Some(path)) => TurnOptions::with_credentials(server, read_credentials(path)?),
            (None, None) => anyhow::bail!("--turn needs a secret or credentials"),
        };
        Ok(Some(options))
    }

    pub fn arguments(&self) -> Arguments {
        [
            flag("turn", self.turn.as_ref()),
            path_flag("turn-secret-file", self.turn_secret_file.as_deref()),
            path_flag(
                "turn-credentials-file",
                self.turn_credentials_file.as_deref(),
            ),
        ]
        .concat()
    }
}

fn read_secret(path: &Path) -> anyhow::Result<String> {
    let read = || secret_in(&read_text(path)?).map(str::to_owned);
    read().with_context(|| format!("can't use {path:?} as the TURN server's secret"))
}

pub(crate) fn read_credentials(path: &Path) -> anyhow::Result<TurnCredentials> {
    let read = || credentials_in(&read_text(path)?);
    read().with_context(|| format!("can't use {path:?} as TURN credentials"))
}

/// The only line, or the one that sets it in coturn's configuration. No error repeats it.
fn secret_in(text: &str) -> anyhow::Result<&str> {
    let lines = text.split(['\n', '\r']).map(str::trim);
    let lines = Vec::from_iter(lines.filter(|line| !line.is_empty()));
    let setting = lines
        .iter()
        .find_map(|line| line.strip_prefix(SECRET_SETTING))
        // coturn takes a value with or without quotes.
        .map(|value| value.trim_matches('"'));
    match (setting, &lines[..]) {
        (Some(""), _) | (None, []) => anyhow::bail!("the secret is empty"),
        (Some(secret), _) | (None, &[secret]) => {
            anyhow::ensure!(
                !secret.contains(['\0', char::REPLACEMENT_CHARACTER]),
                "it is not text; save it as UTF-8"
            );
            Ok(secret)
        }
        (None, _) => {
            anyhow::bail!("it has several lines, and none starts with {SECRET_SETTING}")
        }
    }
}

/// As a TURN REST service gives them, or as WebRTC names them.
fn credentials_in(text: &str) -> anyhow::Result<TurnCredentials> {
    // serde's own message could quote the password.
    let json: serde_json::Value = serde_json::from_str(text)
        .map_err(|error| anyhow::anyhow!("line {} is not JSON", error.line()))?;
    let password = json["password"].as_str().or(json["credential"].as_str());
    let (Some(username), Some(password)) = (json["username"].as_str(), password) else {
        anyhow::bail!(r#"it must be as in {{"username": "...", "password": "..."}}"#);
    };
    Ok(TurnCredentials::new(username, password)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_credentials_are_those_that_the_sample_secret_makes() {
        let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/v2");
        let secret = read_secret(&samples.join("turn-secret.txt")).unwrap();
        let stored = read_credentials(&samples.join("turn-credentials.json")).unwrap();
        let expires = stored.expires().unwrap();
        let made = TurnCredentials::from_secret(secret.as_bytes(), "north", expires);
        assert_eq!(stored, made);
    }

    #[test]
    fn a_secret_is_the_only_line_or_coturns_setting() {
        for text in [
            "north",
            " north\r\n\r\n",
            "realm=a\nstatic-auth-secret=north\n",
            "static-auth-secret=\"north\"",
        ] {
            assert_eq!(secret_in(text).unwrap(), "north");
        }
        for (text, cause) in [
            ("\n", "empty"),
            ("north\nsouth", "several"),
            ("n\0", "UTF-8"),
        ] {
            let message = secret_in(text).unwrap_err().to_string();
            assert!(message.contains(cause) && !message.contains("north"));
        }
    }

    #[test]
    fn credentials_go_by_either_name_and_no_error_shows_them() {
        for name in ["password", "credential"] {
            let text = format!(r#"{{"username": "1800000000:a", "{name}": "north", "ttl": 60}}"#);
            assert_eq!(credentials_in(&text).unwrap().password(), "north");
        }
        for (text, cause) in [
            ("north", "line 1"),
            (r#"["north"]"#, "username"),
            (r#"{"username": "", "password": "north"}"#, "1 to 256"),
        ] {
            let message = credentials_in(text).unwrap_err().to_string();
            assert!(message.contains(cause) && !message.contains("north"));
        }
    }
}

//! The browser's invite.
//!
//! A browser trusts a pinned certificate only if that lasts at most 14 days. So a host has a new
//! one every week, and an invite names two: the week's in which it was made, and the next.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::invite::{Fingerprint, Secret};
use crate::{Address, InviteError};

const SCHEME: &str = "backswing-web://";
const NATIVE_SCHEME: &str = "backswing://";
const TOKEN_VERSION: u8 = 1;

/// A certificate is valid for this long before and after its week, for a browser whose clock is
/// wrong.
pub const CERTIFICATE_MARGIN: Duration = Duration::from_secs(3 * 24 * 60 * 60);

/// The number of whole weeks since the start of 1970, in UTC. Each starts on a Thursday.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Week(pub u16);

impl Week {
    const SECONDS: u64 = 7 * 24 * 60 * 60;

    /// The one that holds `date`, which is a time since the start of 1970.
    pub fn of(date: Duration) -> Self {
        Self(u16::try_from(date.as_secs() / Self::SECONDS).unwrap_or(u16::MAX))
    }

    /// The date at which it begins.
    pub fn start(self) -> Duration {
        Duration::from_secs(u64::from(self.0) * Self::SECONDS)
    }

    /// The one so many later, or earlier.
    #[must_use]
    pub fn plus(self, weeks: i16) -> Self {
        Self(self.0.saturating_add_signed(weeks))
    }
}

/// All of a browser's invite but its address.
#[derive(Clone, PartialEq, Eq)]
pub struct WebToken {
    /// When it was made.
    pub week: Week,
    /// Of that week's certificate, and of the next.
    pub fingerprints: [Fingerprint; 2],
    /// It is good only for those two weeks.
    pub secret: Secret,
}

impl WebToken {
    /// The date from which it admits nobody.
    pub fn expiry(&self) -> Duration {
        self.week.plus(2).start()
    }
}

/// `backswing-web://HOST:PORT/TOKEN`: what a browser needs to join a host that admits browsers.
///
/// It [expires](Self::expires) 7 to 14 days after it is made, and its secret opens nothing else.
/// Parsing finds it in a link or a message. `Display` gives the whole invite, secret included, and
/// `Debug` leaves the token out.
#[derive(Clone, PartialEq, Eq)]
#[doc(alias = "browser invite", alias = "WebTransport")]
pub struct WebInvite {
    address: Address,
    token: WebToken,
}

impl WebInvite {
    #[doc(hidden)]
    pub fn new(address: Address, token: WebToken) -> Self {
        Self { address, token }
    }

    /// Where the host is.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The same invite, for the same host reached another way.
    #[must_use]
    pub fn at(&self, address: impl Into<Address>) -> Self {
        Self::new(address.into(), self.token.clone())
    }

    /// From when it admits nobody. Those who have joined by then play on.
    pub fn expires(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.token.expiry()
    }

    #[doc(hidden)]
    pub fn token(&self) -> &WebToken {
        &self.token
    }
}

impl FromStr for WebInvite {
    type Err = WebInviteError;

    fn from_str(text: &str) -> Result<Self, WebInviteError> {
        let lower = text.to_ascii_lowercase();
        let mut invites = lower
            .match_indices(SCHEME)
            .map(|(start, _)| parse_front(&text[start + SCHEME.len()..]));
        let first = match invites.next() {
            Some(first) => first?,
            None if lower.contains(NATIVE_SCHEME) => return Err(WebInviteError::Native),
            None => return Err(WebInviteError::NoScheme),
        };
        if invites.any(|other| other.as_ref() != Ok(&first)) {
            return Err(WebInviteError::Several);
        }
        Ok(first)
    }
}

/// Reads `HOST:PORT/TOKEN`, whatever follows it.
fn parse_front(text: &str) -> Result<WebInvite, WebInviteError> {
    let word = text.split(char::is_whitespace).next().unwrap_or_default();
    let (address, rest) = word.split_once('/').ok_or(WebInviteError::DamagedToken)?;
    let address = address.parse().map_err(WebInviteError::Address)?;
    let ends_token = |c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_';
    let token = URL_SAFE_NO_PAD
        .decode(rest.split(ends_token).next().unwrap_or_default())
        .map_err(|_| WebInviteError::DamagedToken)?;
    let token = match token.split_first() {
        Some((&TOKEN_VERSION, keys)) => read_keys(keys).ok_or(WebInviteError::DamagedToken)?,
        Some(_) => return Err(WebInviteError::OtherVersion),
        None => return Err(WebInviteError::DamagedToken),
    };
    Ok(WebInvite::new(address, token))
}

fn read_keys(bytes: &[u8]) -> Option<WebToken> {
    let (week, rest) = bytes.split_first_chunk()?;
    let (first, rest) = rest.split_first_chunk()?;
    let (second, secret) = rest.split_first_chunk()?;
    Some(WebToken {
        week: Week(u16::from_be_bytes(*week)),
        fingerprints: [*first, *second],
        secret: secret.try_into().ok()?,
    })
}

impl fmt::Display for WebInvite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let token = [
            &[TOKEN_VERSION][..],
            &self.token.week.0.to_be_bytes(),
            self.token.fingerprints.as_flattened(),
            &self.token.secret,
        ];
        let token = URL_SAFE_NO_PAD.encode(token.concat());
        write!(f, "{SCHEME}{}/{token}", self.address)
    }
}

impl fmt::Debug for WebInvite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "WebInvite({})", self.address)
    }
}

/// Why some text is not a browser's invite. No message repeats the token.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WebInviteError {
    /// It is something else altogether.
    #[error("a browser's invite looks like backswing-web://HOST:PORT/TOKEN")]
    NoScheme,
    /// It is an [`Invite`](crate::Invite).
    #[error(
        "that invite is for the installed game; ask the host to admit browsers, and for the invite \
         that starts with backswing-web://"
    )]
    Native,
    /// The part before the token is wrong.
    #[error(transparent)]
    Address(InviteError),
    /// The token is missing, cut short or mistyped.
    #[error("the invite's token is missing, cut short or damaged; copy the whole invite again")]
    DamagedToken,
    /// The token starts in a way that this version doesn't know.
    #[error("the invite is damaged, or from a newer Backswing; copy it again, or get a newer page")]
    OtherVersion,
    /// The text holds more than one.
    #[error("there are several invites; keep only the one to use")]
    Several,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn invite(address: &str) -> WebInvite {
        let token = WebToken {
            week: Week(2900),
            fingerprints: [[7; 32], [8; 32]],
            secret: [9; 16],
        };
        WebInvite::new(address.parse().unwrap(), token)
    }

    #[test]
    fn an_invite_is_found_in_a_link_or_a_message() {
        for invite in ["127.0.0.1:1", "[::1]:47600", "my-pc.example.org:65535"].map(invite) {
            for pasted in [
                format!("{invite}"),
                format!("\u{feff}{invite}\r\n"),
                format!("İ'm up: <https://example.org/play.html#{invite}>. Come!"),
                format!("[{invite}]({invite})"),
            ] {
                assert_eq!(pasted.parse(), Ok(invite.clone()));
            }
        }
    }

    #[test]
    fn each_fault_has_its_own_message_and_none_shows_the_token() {
        let good = invite("host:1").to_string();
        let token = good.rsplit('/').next().unwrap();
        for (text, cause) in [
            (good.replace("backswing-web", "https"), "looks like"),
            (good.replace("-web", ""), "installed game"),
            (good.replace(":1/", "/"), "no port"),
            (good[..good.len() - 3].to_owned(), "cut short"),
            (good.replace("/AQ", "/Ag"), "newer"),
            (format!("{good}\n{}", invite("other:1")), "several"),
        ] {
            let message = text.parse::<WebInvite>().unwrap_err().to_string();
            assert!(
                message.contains(cause) && !message.contains(&token[4..24]),
                "{message}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded::config())]

        #[test]
        fn whatever_reads_as_an_invite_prints_as_one(
            head in "\\PC{0,3}", address in "\\PC{0,6}:[0-9]{0,6}", tail in "\\PC{0,2}",
        ) {
            let text = head + &invite("a:1").to_string().replace("a:1", &address) + &tail;
            if let Ok(invite) = text.parse::<WebInvite>() {
                prop_assert_eq!(invite.to_string().parse(), Ok(invite));
            }
        }
    }
}

//! The invite that works from anywhere, as the TURN server and its credentials change.

use std::net::IpAddr;
use std::path::Path;
use std::time::{Duration, Instant};

use backswing_host::TurnHandle;
use backswing_shared::{Address, Invite, TurnError};

use crate::options::turn::{TurnFlags, read_credentials};

const LOOK_EVERY: Duration = Duration::from_secs(1);

pub(super) struct TurnWatch<'a> {
    turn: TurnHandle,
    credentials_file: Option<&'a Path>,
    /// The last that the server made possible.
    invite: Invite,
    /// Each is logged once, when it begins.
    server_trouble: Option<TurnError>,
    file_trouble: Option<String>,
    looked_at: Instant,
}

impl<'a> TurnWatch<'a> {
    pub fn new(turn: TurnHandle, flags: &'a TurnFlags) -> Result<Self, TurnError> {
        Ok(Self {
            invite: turn.invite()?,
            turn,
            credentials_file: flags.turn_credentials_file.as_deref(),
            server_trouble: None,
            file_trouble: None,
            looked_at: Instant::now(),
        })
    }

    /// With the addresses to try first.
    pub fn invite<'b>(&self, direct: impl Iterator<Item = &'b Address>) -> Invite {
        let mut invite = self.invite.clone();
        for address in direct {
            let ip = address.host().parse::<IpAddr>();
            if !ip.is_ok_and(|ip| ip.is_loopback()) {
                invite = invite.also_at(address.clone());
            }
        }
        invite
    }

    pub fn expires(&self) -> Option<jiff::Timestamp> {
        let expiry = self.invite.relay()?.credentials().expires()?;
        expiry.try_into().ok()
    }

    pub fn keep_up(&mut self) {
        if self.looked_at.elapsed() < LOOK_EVERY {
            return;
        }
        self.looked_at = Instant::now();
        self.read_credentials();
        match self.turn.invite() {
            Ok(invite) => self.take(invite),
            Err(error) => {
                if self.server_trouble.as_ref() != Some(&error) {
                    tracing::warn!("{error}");
                }
                self.server_trouble = Some(error);
            }
        }
    }

    fn take(&mut self, invite: Invite) {
        if self.server_trouble.take().is_some() {
            tracing::info!("the TURN server can be used again");
        }
        let relayed = |invite: &Invite| invite.relay().map(|relay| relay.host);
        if relayed(&self.invite) != relayed(&invite) {
            tracing::warn!(
                "the TURN server has given this host another address, so a new invite is needed \
                 to come through it"
            );
        }
        self.invite = invite;
    }

    fn read_credentials(&mut self) {
        match self.credentials_file.map(read_credentials) {
            None => {}
            Some(Ok(credentials)) => {
                self.turn.set_credentials(credentials);
                self.file_trouble = None;
            }
            Some(Err(error)) => {
                let trouble = format!("{error:#}; going on with the last ones");
                if self.file_trouble.as_ref() != Some(&trouble) {
                    tracing::warn!("{trouble}");
                }
                self.file_trouble = Some(trouble);
            }
        }
    }
}

//! Giving out a host's invites, in the terminal and in files, and again whenever one changes.
//!
//! One does when the public address moves, when a browser's week is over, and when a TURN server
//! gives another address or credentials run out.

mod addresses;
mod file;
mod issuer;
mod turn;

use std::path;

use backswing_host::TurnHandle;
use backswing_shared::Address;

pub(crate) use self::addresses::local_addresses;
use self::file::{InviteFile, StagedInvite};
pub(crate) use self::issuer::Issuer;
use self::turn::TurnWatch;
use crate::options::ListenFlags;
use crate::process::terminal::{WrongCall, print};

const HOW_BROWSERS_JOIN: &str = "\
    Open play.html and paste one, or add it to the page's address after a #. \
    From outside your network, browsers need a public, forwarded or mapped port: \
    --turn doesn't serve them.";

pub(crate) struct Invitations<'a> {
    flags: &'a ListenFlags,
    issuer: Issuer,
    /// Each with whom it is for. The first works on this machine.
    local: Vec<(String, Address)>,
    public: Option<Address>,
    turn: Option<TurnWatch<'a>>,
    is_printed: bool,
    given: Vec<Invitation<'a>>,
    /// A file could not be written, and is tried again.
    are_files_stale: bool,
}

#[derive(PartialEq)]
struct Invitation<'a> {
    /// What follows "Invite" or "New invite".
    title: String,
    invite: String,
    file: Option<InviteFile<'a>>,
}

impl<'a> Invitations<'a> {
    /// Does all that can fail before the host starts, and gives nothing out.
    pub fn prepare(
        flags: &'a ListenFlags,
        issuer: Issuer,
        local: Vec<(String, Address)>,
        public: Option<Address>,
    ) -> anyhow::Result<Self> {
        let (native, web) = (InviteFile::native(flags), InviteFile::web(flags));
        if let (Some(native), Some(web)) = (native, web)
            && path::absolute(native.path())? == path::absolute(web.path())?
        {
            let message = "--invite-file and --web-invite-file need a file each";
            return Err(WrongCall(message.to_owned()).into());
        }
        for file in native.into_iter().chain(web) {
            file.stage("")?;
        }
        Ok(Self {
            flags,
            issuer,
            local,
            public,
            turn: None,
            is_printed: true,
            given: Vec::new(),
            are_files_stale: false,
        })
    }

    /// Keeps them out of the terminal, where a cluster's logs would collect the secret.
    pub fn write_only_to_files(&mut self) {
        self.is_printed = false;
    }

    /// Gives out the first ones, now that the host runs.
    pub fn publish(&mut self, turn: Option<&TurnHandle>) -> anyhow::Result<()> {
        if let Some(turn) = turn {
            self.turn = Some(TurnWatch::new(turn.clone(), &self.flags.turn)?);
        }
        self.give_out_news()?;
        if self.is_printed && self.flags.admits_browsers() {
            print(HOW_BROWSERS_JOIN)?;
        }
        Ok(())
    }

    /// Call it often, with the address that a router or a cluster now gives the host, if any does.
    /// Nothing that goes wrong here ends the match.
    pub fn keep_up(&mut self, public: Option<Address>) {
        if public.is_some() && self.flags.public_address.is_none() {
            self.public = public;
        }
        if let Some(turn) = &mut self.turn {
            turn.keep_up();
        }
        let is_known = self.are_files_stale;
        if let Err(error) = self.give_out_news()
            && !is_known
        {
            tracing::warn!("{error:#}");
        }
    }

    fn give_out_news(&mut self) -> anyhow::Result<()> {
        let current = self.current()?;
        let before = std::mem::replace(&mut self.given, current);
        let news = Vec::from_iter(self.given.iter().filter(|it| !before.contains(it)));
        // The files first, so that whoever reads a line finds its invite there.
        let mut written = Ok(());
        for invitation in &self.given {
            if let Some(file) = invitation.file
                && (self.are_files_stale || news.contains(&invitation))
            {
                let staged = file.stage(&invitation.invite);
                written = written.and(staged.and_then(StagedInvite::publish));
            }
        }
        self.are_files_stale = written.is_err();
        let opening = if before.is_empty() {
            "Invite"
        } else {
            "New invite"
        };
        for Invitation { title, invite, .. } in news {
            if self.is_printed {
                print(&format!("{opening} {title}:\n  {invite}"))?;
            }
        }
        written
    }

    fn current(&mut self) -> anyhow::Result<Vec<Invitation<'a>>> {
        let mut addresses = self.local.clone();
        if let Some(public) = &self.public {
            addresses.push(("the internet".to_owned(), public.clone()));
        }
        // A file gets the invite that works from furthest away.
        let furthest = if self.public.is_some() {
            addresses.len() - 1
        } else {
            0
        };

        let mut all = Vec::new();
        for (index, (whom, address)) in addresses.iter().enumerate() {
            let is_for_the_file = index == furthest && self.turn.is_none();
            all.push(Invitation {
                title: format!("for {whom}"),
                invite: self.issuer.invite(address).to_string(),
                file: InviteFile::native(self.flags).filter(|_| is_for_the_file),
            });
        }
        if let Some(turn) = &self.turn {
            // The public one is last in the list, and must be in the invite however long that is.
            let direct = addresses.iter().rev().map(|(_, address)| address);
            all.push(Invitation {
                title: format!("for anywhere{}", until(turn.expires())),
                invite: turn.invite(direct).to_string(),
                file: InviteFile::native(self.flags),
            });
        }
        for (index, (whom, address)) in addresses.iter().enumerate() {
            if let Some(invite) = self.issuer.web_invite(address)? {
                let expires = jiff::Timestamp::try_from(invite.expires()).ok();
                all.push(Invitation {
                    title: format!("for a browser, on {whom}{}", until(expires)),
                    invite: invite.to_string(),
                    file: InviteFile::web(self.flags).filter(|_| index == furthest),
                });
            }
        }
        Ok(all)
    }
}

fn until(expiry: Option<jiff::Timestamp>) -> String {
    match expiry {
        Some(expiry) => expiry.strftime(", until %F %R UTC").to_string(),
        None => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use backswing_shared::internal::io::date;
    use backswing_shared::internal::quic::WebIdentity;
    use backswing_shared::internal::wire::Week;
    use backswing_shared::{Identity, WebInvite};

    use super::*;

    #[test]
    fn the_files_are_written_again_when_the_week_is_over_or_the_router_moves() {
        let folder = tempfile::tempdir().unwrap();
        let [native, web] = ["native.txt", "web.txt"].map(|name| folder.path().join(name));
        let flags = ListenFlags {
            invite_file: Some(native.clone()),
            web_invite_file: Some(web.clone()),
            ..ListenFlags::default()
        };
        let identity = Identity::generate().unwrap();
        let address: Address = "10.0.0.1:1".parse().unwrap();
        let local = vec![("anyone".to_owned(), address.clone())];
        let issuer = Issuer::new(identity.clone(), true);
        let mut invitations = Invitations::prepare(&flags, issuer, local, None).unwrap();
        invitations.write_only_to_files();
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);

        let last_week = Week::of(date()).plus(-1).start();
        let old = WebIdentity::new(&identity, last_week)
            .unwrap()
            .invite(address);
        invitations.issuer.this_weeks = Some(old.clone());
        invitations.keep_up(None);
        let read = |path| std::fs::read_to_string(path).unwrap();
        assert!(read(&web).parse::<WebInvite>().unwrap().expires() > old.expires());

        for mapped in ["192.0.2.1:1", "192.0.2.2:1"] {
            invitations.keep_up(mapped.parse().ok());
            assert!(read(&web).contains(mapped) && read(&native).contains(mapped));
        }

        std::fs::write(&native, "somebody's notes").unwrap();
        invitations.keep_up("192.0.2.3:1".parse().ok());
        assert!(read(&web).contains("192.0.2.3") && read(&native).contains("notes"));
        std::fs::remove_file(&native).unwrap();
        invitations.keep_up(None);
        assert!(read(&native).contains("192.0.2.3"));
    }
}

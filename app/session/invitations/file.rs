//! Writing an invite to a file, whole, and in place of nothing but an older invite.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::str::FromStr;

use anyhow::Context;
use backswing_shared::{Invite, WebInvite};
use tempfile::NamedTempFile;

use crate::options::ListenFlags;
use crate::options::invites::read_text;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum InviteFile<'a> {
    Native(&'a Path),
    Web(&'a Path),
}

impl<'a> InviteFile<'a> {
    pub fn native(flags: &'a ListenFlags) -> Option<Self> {
        flags.invite_file.as_deref().map(Self::Native)
    }

    pub fn web(flags: &'a ListenFlags) -> Option<Self> {
        flags.web_invite_file.as_deref().map(Self::Web)
    }

    pub fn path(self) -> &'a Path {
        let (Self::Native(path) | Self::Web(path)) = self;
        path
    }

    /// It looks each time at what it would replace:
    /// the identity or a log may have come to be there.
    pub fn stage(self, invite: &str) -> anyhow::Result<StagedInvite<'a>> {
        match self {
            Self::Native(path) => check_replaceable::<Invite>(path, "--invite-file")?,
            Self::Web(path) => check_replaceable::<WebInvite>(path, "--web-invite-file")?,
        }
        StagedInvite::write(self.path(), &invite)
    }
}

/// Refuses a path whose contents would be lost. An old invite is no loss.
fn check_replaceable<Kind: FromStr>(path: &Path, flag: &str) -> anyhow::Result<()> {
    match read_text(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Ok(text) if text.trim().is_empty() || is_only::<Kind>(&text) => Ok(()),
        Ok(_) => anyhow::bail!(
            "{path:?} holds something other than an invite, and is left alone; \
             name another {flag}"
        ),
        Err(error) => Err(error).with_context(|| format!("can't use {path:?} for the invite")),
    }
}

/// A browser's invite is also found within a message, which would be a loss.
fn is_only<Kind: FromStr>(text: &str) -> bool {
    let mut words = text
        .split_whitespace()
        .filter(|word| word.contains(char::is_alphanumeric));
    words.nth(1).is_none() && text.parse::<Kind>().is_ok()
}

/// An invite that is written, but not yet under its own name. On Unix only its owner can read it.
pub(super) struct StagedInvite<'a> {
    path: &'a Path,
    file: NamedTempFile,
}

impl<'a> StagedInvite<'a> {
    fn write(path: &'a Path, invite: &impl Display) -> anyhow::Result<Self> {
        let write = || {
            let folder = path.parent().unwrap_or(path);
            fs::create_dir_all(folder)?;
            let mut file = NamedTempFile::new_in(folder)?;
            writeln!(file, "{invite}").map(|()| Self { path, file })
        };
        write().with_context(|| cannot_write(path))
    }

    /// The file appears all at once.
    pub fn publish(self) -> anyhow::Result<()> {
        let published = self.file.persist(self.path).map_err(io::Error::from);
        published.map(drop).with_context(|| cannot_write(self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("can't write the invite to {path:?}")
}

#[cfg(all(test, unix))]
mod tests {
    use std::net::{Ipv4Addr, SocketAddr};
    use std::os::unix::fs::PermissionsExt;

    use backswing_shared::Identity;

    use super::*;
    use crate::options::invites::read;

    #[test]
    fn an_invite_file_is_private_and_appears_only_once_published() {
        let folder = tempfile::tempdir().unwrap();
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, 47600));
        let invite = Identity::generate().unwrap().invite(address);
        let path = folder.path().join("invite.txt");
        drop(StagedInvite::write(&path, &invite).unwrap());
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
        StagedInvite::write(&path, &invite)
            .unwrap()
            .publish()
            .unwrap();
        assert_eq!(read(path.to_str().unwrap()).unwrap(), invite);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

//! Invites at the command line: which to print, and writing and reading them.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use anyhow::Context;
use backswing_shared::internal::{create_private, plain_text};
use backswing_shared::{Address, Invite};

use crate::terminal::WrongCall;

/// More than any invite, with room for a message around it.
const MAX_FILE_BYTES: u64 = 64 * 1024;

/// The addresses that a host bound to `bound` can be reached at, each with whom it is for.
/// The first works on this machine. They come from the system's list; nothing is sent.
pub(crate) fn addresses(bound: SocketAddr, public: Option<&Address>) -> Vec<(String, Address)> {
    let at = |ip: IpAddr| Address::from(SocketAddr::new(ip, bound.port()));
    let mut addresses = Vec::new();
    if bound.ip().is_unspecified() {
        addresses.push(("this machine".to_owned(), at(Ipv4Addr::LOCALHOST.into())));
        let is_useful = |ip: IpAddr| match ip {
            IpAddr::V4(ip) => !ip.is_loopback() && !ip.is_link_local(),
            IpAddr::V6(ip) => bound.is_ipv6() && !ip.is_loopback() && !ip.is_unicast_link_local(),
        };
        let mut interfaces = if_addrs::get_if_addrs().unwrap_or_default();
        interfaces.retain(|interface| is_useful(interface.ip()));
        interfaces.sort_by_key(|interface| interface.ip().is_ipv6());
        addresses.extend(interfaces.iter().map(|interface| {
            (format!("the network on {}", plain_text(&interface.name)), at(interface.ip()))
        }));
    } else {
        let whom = if bound.ip().is_loopback() { "this machine" } else { "the network" };
        addresses.push((whom.to_owned(), at(bound.ip())));
    }
    addresses.extend(public.map(|public| ("the internet".to_owned(), public.clone())));
    addresses
}

/// Refuses a path whose contents would be lost. An old invite is no loss.
pub(crate) fn check_replaceable(path: &Path) -> anyhow::Result<()> {
    match read_text(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Ok(text) if text.trim().is_empty() || text.parse::<Invite>().is_ok() => Ok(()),
        Ok(_) => anyhow::bail!(
            "{path:?} holds something other than an invite, and is left alone; name another --invite-file"
        ),
        Err(error) => Err(error).with_context(|| format!("can't use {path:?} for the invite")),
    }
}

/// An invite that is written, but not yet under its own name. Only its owner can read it.
pub(crate) struct StagedFile<'a> {
    path: &'a Path,
    partial: PathBuf,
}

impl<'a> StagedFile<'a> {
    pub fn write(path: &'a Path, invite: &Invite) -> anyhow::Result<Self> {
        let staged =
            Self { path, partial: path.with_added_extension(format!("{}.partial", std::process::id())) };
        let write = || {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            writeln!(create_private(&staged.partial)?, "{invite}")
        };
        write().with_context(|| staged.failure())?;
        Ok(staged)
    }

    /// The file appears all at once.
    pub fn publish(self) -> anyhow::Result<()> {
        fs::rename(&self.partial, self.path).with_context(|| self.failure())
    }

    fn failure(&self) -> String {
        format!("can't write the invite to {:?}", self.path)
    }
}

impl Drop for StagedFile<'_> {
    fn drop(&mut self) {
        fs::remove_file(&self.partial).ok();
    }
}

/// An invite itself, a file that holds one, or `-` for a line of standard input.
///
/// clap would echo a wrong one, secret and all, so this is called after it.
pub(crate) fn read(argument: &str) -> Result<Invite, WrongCall> {
    if argument == "-" {
        let mut line = String::new();
        io::stdin()
            .read_line(&mut line)
            .map_err(|error| WrongCall(format!("can't read an invite: {error}")))?;
        return find(&line).map_err(WrongCall);
    }
    // One that has lost its front still holds the secret, so it isn't echoed as a path either.
    let ends_in_a_token =
        argument.rsplit('/').next().is_some_and(|end| end.starts_with("AQ") && end.len() > 50);
    if argument.contains("://") || (ends_in_a_token && !Path::new(argument).exists()) {
        return argument.parse().map_err(|error| WrongCall(format!("{error}")));
    }
    let neither = "neither an invite (backswing://HOST:PORT/TOKEN) nor a file that can be read";
    let text = read_text(Path::new(argument))
        .map_err(|error| WrongCall(format!("{argument:?} is {neither}: {error}")))?;
    find(&text).map_err(|cause| WrongCall(format!("{argument:?}, {cause}")))
}

/// The one invite in some text, such as a friend's message.
pub(crate) fn find(text: &str) -> Result<Invite, String> {
    let mut found: Option<Invite> = None;
    for (line, text) in (1..).zip(text.lines()) {
        for (start, _) in text.to_ascii_lowercase().match_indices("backswing:") {
            let word = text[start..].split_whitespace().next().unwrap_or_default();
            let invite: Invite = word.parse().map_err(|error| format!("line {line}: {error}"))?;
            if found.replace(invite.clone()).is_some_and(|earlier| earlier != invite) {
                return Err(format!("line {line}: this is a second invite; keep only the one to use"));
            }
        }
    }
    found.ok_or_else(|| "there is no invite in it; one looks like backswing://HOST:PORT/TOKEN".to_owned())
}

fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    // PowerShell's `>` writes UTF-16, with a mark that this goes by.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

//! Reading the invite that a guest is given: in an argument, in a file, or on standard input.

use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Read};
use std::path::Path;

use backswing_shared::Invite;

use crate::process::terminal::{WrongCall, note};

/// More than any invite, with room for a message around it.
const MAX_TEXT_BYTES: u64 = 64 * 1024;
const SCHEME: &str = "backswing://";
/// A token's version byte makes it start so, in base64.
const TOKEN_START: &str = "A";
/// The shortest token has 66 characters. A word longer than this holds some of its secret.
const REVEALING_LENGTH: usize = 50;

/// An invite or a message that holds one, a file of either, or `-` for standard input.
///
/// clap would echo a wrong one, secret and all, so this is called after it.
pub(crate) fn read(argument: &str) -> Result<Invite, WrongCall> {
    if argument == "-" {
        return first_on_standard_input()?.ok_or_else(|| {
            WrongCall("no invite was given; the host prints one when it starts".to_owned())
        });
    }
    if has_scheme(argument) {
        return find(argument).map_err(WrongCall);
    }
    // One that has lost its front still holds the secret, so it isn't echoed as a path either.
    let is_token = |word: &str| word.starts_with(TOKEN_START) && word.len() > REVEALING_LENGTH;
    let ends_in_a_token = argument.rsplit('/').next().is_some_and(is_token);
    if argument.contains("://") || (ends_in_a_token && !Path::new(argument).exists()) {
        return argument
            .parse()
            .map_err(|error| WrongCall(format!("{error}")));
    }
    let neither = "neither an invite (backswing://HOST:PORT/TOKEN) nor a file that can be read";
    let text = read_text(Path::new(argument))
        .map_err(|error| WrongCall(format!("{argument:?} is {neither}: {error}")))?;
    find(&text).map_err(|cause| WrongCall(format!("{argument:?}, {cause}")))
}

/// Reads only as far as the line with the invite, because a child's input stays open.
pub(crate) fn first_on_standard_input() -> Result<Option<Invite>, WrongCall> {
    first_in(io::stdin().lock(), io::stdin().is_terminal())
}

/// After a damaged invite, a person at a terminal may try again.
fn first_in(input: impl BufRead, is_person: bool) -> Result<Option<Invite>, WrongCall> {
    for line in input.take(MAX_TEXT_BYTES).split(b'\n') {
        let line = line.map_err(|error| WrongCall(format!("can't read an invite: {error}")))?;
        let line = String::from_utf8_lossy(&line);
        match find(&line) {
            Err(cause) if is_person => note(&format!("That can't be used ({cause}). Try again:")),
            Err(_) if !has_scheme(&line) => {}
            found => return found.map(Some).map_err(WrongCall),
        }
    }
    Ok(None)
}

/// The one invite in some text, such as a friend's message.
pub(crate) fn find(text: &str) -> Result<Invite, String> {
    let has_lines = text.lines().nth(1).is_some();
    let mut found: Option<Invite> = None;
    for (number, line) in (1..).zip(text.lines()) {
        let place = if has_lines {
            format!("line {number}: ")
        } else {
            String::new()
        };
        for (start, _) in line.to_ascii_lowercase().match_indices(SCHEME) {
            let word = line[start..].split_whitespace().next().unwrap_or_default();
            let invite: Invite = word.parse().map_err(|error| format!("{place}{error}"))?;
            if found.is_some_and(|earlier| earlier != invite) {
                return Err(format!(
                    "{place}there is a second invite; keep only the one to use"
                ));
            }
            found = Some(invite);
        }
    }
    found.ok_or_else(|| {
        "there is no invite in it; one looks like backswing://HOST:PORT/TOKEN".to_owned()
    })
}

fn has_scheme(text: &str) -> bool {
    text.to_ascii_lowercase().contains(SCHEME)
}

pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(MAX_TEXT_BYTES)
        .read_to_end(&mut bytes)?;
    // PowerShell's `>` writes UTF-16, with a mark that this goes by.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

#[cfg(test)]
mod tests {
    use std::net::{Ipv4Addr, SocketAddr};

    use backswing_shared::Identity;

    use super::*;

    fn invite() -> Invite {
        Identity::generate()
            .unwrap()
            .invite(SocketAddr::from((Ipv4Addr::LOCALHOST, 47600)))
    }

    #[test]
    fn an_invite_is_found_in_a_message_that_names_the_game() {
        let invite = invite();
        let message = format!("Hello!\r\nCome play Backswing: {invite}.\r\n");
        assert_eq!(read(&message).unwrap(), invite);
        assert_eq!(first_in(message.as_bytes(), false).unwrap(), Some(invite));
    }

    #[test]
    fn a_person_is_asked_again_until_the_invite_is_whole() {
        let invite = invite();
        let answers = format!("\n{}\nhere you go: {invite}\r\n", &invite.to_string()[..40]);
        assert_eq!(first_in(answers.as_bytes(), true).unwrap(), Some(invite));
        assert!(
            first_in(answers.as_bytes(), false)
                .unwrap_err()
                .0
                .contains("cut short")
        );
        assert_eq!(first_in(&b"hello\n"[..], true).unwrap(), None);
    }

    #[test]
    fn input_is_read_only_so_far() {
        let flood = format!("{} {}\n", "x".repeat(MAX_TEXT_BYTES as usize), invite());
        assert_eq!(first_in(flood.as_bytes(), false).unwrap(), None);
    }
}

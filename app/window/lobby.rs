//! Joining from the window, with no terminal: pasting an invite, and being told what went wrong.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use arboard::Clipboard;
use backswing_arena::draw::{Area, DrawList, Point};
use backswing_shared::internal::text::{MAX_NAME_CHARS, plain_text};
use backswing_shared::{Goodbye, Invite};
use winit::event::KeyEvent;
use winit::keyboard::{Key, KeyCode, ModifiersState, NamedKey};

use super::join_screen::{INVITE_BOX, JOIN_BUTTON, JoinScreen, News};
use super::session::{Joining, Plan, Session};
use crate::options::invites;
use crate::process::stop::Stop;
use crate::process::terminal::{WrongCall, note};

/// Makes the plan for an invite, a name, and the number of matches played so far.
pub(crate) type Planner = Box<dyn Fn(Invite, &str, u32) -> Result<Plan>>;

/// What the window does while it has no match.
pub(crate) struct Lobby {
    planner: Planner,
    matches_played: u32,
    name: String,
    /// Until then, typing replaces the name.
    is_name_edited: bool,
    invite: Option<Invite>,
    joining: Option<Joining>,
    news: News,
    standard_input: mpsc::Receiver<Result<Invite, WrongCall>>,
    /// Whoever gives the invite there may be a script, which waits for an exit status.
    is_from_standard_input: bool,
    is_closed: bool,
    /// Of the last try.
    outcome: Result<()>,
    stop: Stop,
}

impl Lobby {
    /// It also takes an invite from standard input.
    pub fn new(name: String, planner: Planner, stop: Stop) -> Result<Self> {
        let (give, standard_input) = mpsc::channel();
        thread::Builder::new().name("input".into()).spawn(move || {
            if let Some(invite) = invites::first_on_standard_input().transpose() {
                give.send(invite).ok();
            }
        })?;
        let advice = "Copy the invite that your friend sent you. It starts with backswing://";
        Ok(Self {
            planner,
            matches_played: 0,
            name,
            is_name_edited: false,
            invite: None,
            joining: None,
            news: News::Plain(advice.to_owned()),
            standard_input,
            is_from_standard_input: false,
            is_closed: false,
            outcome: Ok(()),
            stop,
        })
    }

    pub(super) fn handle_key(&mut self, key: &KeyEvent, modifiers: ModifiersState) {
        match &key.logical_key {
            // A key may still be held from the match, and a held Esc would cancel and
            // then quit too.
            pressed if key.repeat && *pressed != NamedKey::Backspace => {}
            Key::Named(NamedKey::Escape) => self.cancel(),
            _ if self.joining.is_some() => {}
            _ if is_paste(key, modifiers) => self.paste(),
            Key::Named(NamedKey::Enter) => self.join(),
            Key::Named(NamedKey::Backspace) => {
                self.name.pop();
                self.is_name_edited = true;
            }
            _ if is_shortcut(modifiers) => {}
            _ => self.type_in_name(key.text.as_deref().unwrap_or_default()),
        }
    }

    pub(super) fn handle_click(&mut self, at: Point) {
        let is_in = |Area { x, y, w, h }| (x..x + w).contains(&at.x) && (y..y + h).contains(&at.y);
        if self.joining.is_some() {
            return;
        }
        if is_in(INVITE_BOX) {
            self.paste();
        } else if is_in(JOIN_BUTTON) {
            self.join();
        }
    }

    /// Gives the match, once it has been joined.
    pub(super) fn poll(&mut self) -> Option<Session> {
        let Some(joining) = &mut self.joining else {
            self.take_standard_input();
            return None;
        };
        if let Some(line) = joining.poll_progress() {
            note(&line);
            self.news = News::Plain(line);
        }
        if !joining.is_settled(Duration::ZERO) {
            return None;
        }
        let joined = self.joining.take()?.finish(&self.stop);
        joined.unwrap_or_else(|error| {
            self.fail("Can't join", error);
            None
        })
    }

    /// The window stays to say why a match has ended, since there may be nowhere else to read it.
    pub(super) fn handle_ending(&mut self, ending: Result<Goodbye>) {
        self.is_closed |= self.is_from_standard_input;
        self.matches_played += 1;
        match ending {
            Ok(Goodbye::Left) => self.is_closed = true,
            Ok(reason) => self.news = News::Trouble(format!("Stopped: {reason}.")),
            Err(error) => self.fail("Stopped", error),
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed || self.stop.is_asked()
    }

    /// An error if the last try ended in one.
    pub(super) fn into_outcome(self) -> Result<()> {
        self.outcome
    }

    pub(super) fn draw(&self, now: Duration) -> DrawList {
        let screen = JoinScreen {
            name: &self.name,
            address: self.invite.as_ref().map(Invite::address),
            is_joining: self.joining.is_some(),
            news: &self.news,
        };
        screen.draw(now)
    }

    fn type_in_name(&mut self, text: &str) {
        for letter in text.chars().filter(|letter| !letter.is_control()) {
            if !self.is_name_edited {
                self.name.clear();
                self.is_name_edited = true;
            }
            if self.name.chars().count() < MAX_NAME_CHARS {
                self.name.push(letter);
            }
        }
    }

    fn paste(&mut self) {
        let found = read_clipboard().and_then(|text| invites::find(&text));
        self.news = match &found {
            Ok(_) => News::Plain("Press Enter to join.".to_owned()),
            Err(cause) => News::Trouble(format!("Can't use the clipboard: {cause}")),
        };
        // Or Enter would join an earlier host, which was not what was meant.
        self.invite = found.ok();
    }

    fn take_standard_input(&mut self) {
        let Ok(invite) = self.standard_input.try_recv() else {
            return;
        };
        self.is_from_standard_input = true;
        match invite {
            Ok(invite) => {
                self.invite = Some(invite);
                self.join();
            }
            Err(error) => self.fail("Can't join", error.into()),
        }
    }

    fn join(&mut self) {
        let Some(invite) = self.invite.clone() else {
            self.news = News::Trouble("Paste an invite first.".to_owned());
            return;
        };
        let line = format!("Joining {}...", invite.address());
        note(&line);
        self.news = News::Plain(line);
        self.is_name_edited = true;
        self.outcome = Ok(());
        let plan = (self.planner)(invite, &self.name, self.matches_played);
        match plan.and_then(Joining::start) {
            Ok(joining) => self.joining = Some(joining),
            Err(error) => self.fail("Can't join", error),
        }
    }

    fn cancel(&mut self) {
        self.is_closed |= self.joining.take().is_none() || self.is_from_standard_input;
        self.news = News::Plain("Cancelled.".to_owned());
    }

    fn fail(&mut self, what: &str, error: anyhow::Error) {
        self.news = News::Trouble(plain_text(&format!("{what}: {error:#}.")));
        self.outcome = Err(error);
        self.is_closed |= self.is_from_standard_input;
    }
}

fn read_clipboard() -> Result<String, String> {
    let text = Clipboard::new().and_then(|mut clipboard| clipboard.get_text());
    text.map_err(|error| match error {
        arboard::Error::ContentNotAvailable | arboard::Error::ConversionFailure => {
            "it holds no text; copy the invite first".to_owned()
        }
        error => format!("{error}; start backswing-guest with the invite after its name"),
    })
}

/// Windows gives AltGr, which types letters, as Ctrl and Alt.
fn is_shortcut(modifiers: ModifiersState) -> bool {
    modifiers.super_key() || (modifiers.control_key() && !modifiers.alt_key())
}

fn is_paste(key: &KeyEvent, modifiers: ModifiersState) -> bool {
    match &key.logical_key {
        Key::Named(NamedKey::Paste) => true,
        Key::Named(NamedKey::Insert) => modifiers.shift_key(),
        _ if !is_shortcut(modifiers) => false,
        Key::Character(letter) if letter.is_ascii() => letter.eq_ignore_ascii_case("v"),
        // A layout with no Latin letters goes by the key's place.
        _ => key.physical_key == KeyCode::KeyV,
    }
}

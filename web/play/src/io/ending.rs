//! What the page says when a match can't start, or is over.

use std::fmt::Display;

use backswing_guest::{ConnectionError, Figures};
use backswing_shared::{Goodbye, WebInviteError};
use backswing_web::WebError;
use wasm_bindgen::prelude::*;

/// The title and the detail are plain text.
#[wasm_bindgen(getter_with_clone)]
pub struct Ending {
    #[wasm_bindgen(readonly)]
    pub title: String,
    #[wasm_bindgen(readonly)]
    pub detail: String,
    /// Whether the same invite in the same page could do any better.
    #[wasm_bindgen(readonly, js_name = isWorthRetrying)]
    pub is_worth_retrying: bool,
}

impl Ending {
    pub fn of(ending: Result<Goodbye, WebError>, figures: &Figures) -> Self {
        let error = match ending {
            Ok(reason) => return Self::stopped(reason, figures),
            Err(error) => error,
        };
        let title = match &error {
            WebError::InsecurePage => "This page needs https",
            WebError::NoWebTransport => "This browser can't join",
            WebError::Expired => "The invite has expired",
            WebError::WrongDate => "The date is wrong",
            WebError::LocalNetworkBlocked { .. } => "The local network is blocked",
            WebError::NobodyListening { .. } => "Nobody answered",
            WebError::Connection(ConnectionError::Lost(_)) => "The connection was lost",
            WebError::Connection(ConnectionError::Refused(reason)) => match reason {
                Goodbye::Full => "The game is full",
                Goodbye::OtherVersion | Goodbye::OtherGame => "The host runs another version",
                _ => "The host refused",
            },
            WebError::Connection(ConnectionError::Dismissed { .. }) => "The host refused",
            _ => "The match can't go on",
        };
        let is_hopeless = matches!(
            error,
            WebError::InsecurePage | WebError::NoWebTransport | WebError::Expired
        );
        Self {
            is_worth_retrying: !is_hopeless,
            ..Self::new(title, error)
        }
    }

    pub fn bad_invite(error: WebInviteError) -> Self {
        Self::new("That is not a browser's invite", error)
    }

    pub fn bad_setting(error: impl Display) -> Self {
        Self {
            title: "A setting is wrong".to_owned(),
            detail: error.to_string(),
            is_worth_retrying: false,
        }
    }

    fn stopped(reason: Goodbye, figures: &Figures) -> Self {
        let title = match reason {
            Goodbye::Left => "You have left",
            Goodbye::HostStopped => "The host was stopped",
            _ => "The match is over",
        };
        let Figures {
            attacks,
            seen_hits,
            seen_hits_counted,
            clamped,
            ..
        } = figures;
        let detail = format!(
            "Attacks: {attacks}. Seen to land: {seen_hits}. \
             Counted by the host: {seen_hits_counted}. Clamped: {clamped}"
        );
        Self::new(title, detail)
    }

    /// Makes a sentence of an error's message.
    fn new(title: &str, detail: impl Display) -> Self {
        let mut detail = format!("{detail}.");
        if let Some(first) = detail.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        Self {
            title: title.to_owned(),
            detail,
            is_worth_retrying: true,
        }
    }
}

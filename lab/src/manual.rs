//! The page of the manual that teaches each lesson's technique. The lab carries it, so that a
//! lesson's link to it works wherever the lab is, and matches its version.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};

use crate::page::{STYLE, data_url};

/// `how-it-works.md`, and each of its pictures by the path that it has there.
#[allow(missing_docs, reason = "the line above says what they are")]
pub struct Files {
    pub text: &'static str,
    pub pictures: &'static [(&'static str, &'static str)],
}

/// The [`Files`] in a `docs` folder, whose path is from the caller's file. This crate's package has
/// none.
#[macro_export]
macro_rules! manual_files {
    ($docs:literal) => {
        $crate::manual_files!($docs:
            "clock-sync" "delta-compression" "extrapolation" "input-buffer" "input-redundancy"
            "interpolation" "jitter-buffer" "lag-compensation" "pacing" "predicted-hits"
            "prediction" "rate-control" "reconciliation" "smoothing" "step-in-view" "timelines"
        )
    };
    ($docs:literal: $($picture:literal)*) => {
        $crate::manual::Files {
            text: include_str!(concat!($docs, "/how-it-works.md")),
            pictures: &[$((
                concat!("images/", $picture, ".svg"),
                include_str!(concat!($docs, "/images/", $picture, ".svg")),
            )),*],
        }
    };
}

/// The page, for a server that has the lab's style sheet one folder up.
pub fn served(files: &Files) -> String {
    page(files, r#"<link rel="stylesheet" href="../style.css">"#)
}

/// The page, needing no other file.
pub fn standalone(files: &Files) -> String {
    page(files, &format!("<style>{STYLE}</style>"))
}

fn page(files: &Files, style: &str) -> String {
    let mut page = format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Backswing: how it works</title>
<link rel="icon" href="data:,">
{style}
<body class="manual">
"#
    );
    let events: Vec<Event> = Parser::new_ext(files.text, Options::ENABLE_TABLES).collect();
    let adapted = (0..events.len()).map(|index| adapt(&events[index..], files));
    html::push_html(&mut page, adapted);
    page
}

/// The first of `events`, as a page needs it that has no other files beside it.
fn adapt<'a>(events: &[Event<'a>], files: &Files) -> Event<'a> {
    let mut event = events[0].clone();
    match &mut event {
        Event::Start(Tag::Heading { id, .. }) => *id = Some(anchor(events).into()),
        Event::Start(Tag::Image { dest_url, .. }) => {
            if let Some((_, svg)) = files.pictures.iter().find(|(path, _)| *path == &**dest_url) {
                *dest_url = data_url("image/svg+xml", svg.as_bytes()).into();
            }
        }
        // With no `href`, a link is only its words.
        Event::Start(Tag::Link { dest_url, .. }) if !dest_url.starts_with('#') => {
            return Event::InlineHtml("<a>".into());
        }
        _ => {}
    }
    event
}

/// The name that a repository's web page gives the heading that `events` start with.
fn anchor(events: &[Event]) -> String {
    let mut words = String::new();
    for event in events {
        match event {
            Event::Text(text) | Event::Code(text) => words.push_str(text),
            Event::End(TagEnd::Heading(_)) => break,
            _ => {}
        }
    }
    words.retain(|c| c.is_alphanumeric() || c == ' ' || c == '-');
    words.to_lowercase().replace(' ', "-")
}

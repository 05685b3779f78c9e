//! Echoing a user's text in a message.

/// Longer text is cut, so that a binary file doesn't fill the terminal.
const MAX_ECHOED_CHARS: usize = 200;

/// The text in backticks, with everything that a terminal might obey escaped.
pub(crate) fn quoted(text: &str) -> String {
    let mut echo = String::from("`");
    let mut chars = text.chars();
    for char in chars.by_ref().take(MAX_ECHOED_CHARS) {
        match char {
            // Harmless, and common in paths.
            '\\' | '\'' | '"' => echo.push(char),
            _ => echo.extend(char.escape_debug()),
        }
    }
    if chars.next().is_some() {
        echo.push('…');
    }
    echo + "`"
}

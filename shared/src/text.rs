//! Keeping other people's text harmless in terminals, logs and file names.

/// The longest name, in characters.
pub const MAX_NAME_CHARS: usize = 24;

/// The longest reason for turning a guest away, in characters.
const MAX_REASON_CHARS: usize = 200;

/// `text`, with an escape in place of whatever could move a cursor, hide itself or reorder a line.
pub fn plain_text(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for c in text.chars() {
        if is_plain(c) {
            plain.push(c)
        } else {
            plain.extend(c.escape_default())
        }
    }
    plain
}

/// A name that is short, visible, and on one line.
pub fn clean_name(name: &str) -> String {
    let kept: String = name
        .chars()
        .filter(|&c| is_plain(c))
        .take(MAX_NAME_CHARS)
        .collect();
    match kept.trim() {
        "" => "guest".to_owned(),
        name => name.to_owned(),
    }
}

/// A reason that is short, visible, and on one line.
pub fn clean_reason(reason: &str) -> String {
    let visible = reason.chars().map(|c| if is_plain(c) { c } else { ' ' });
    visible.take(MAX_REASON_CHARS).collect()
}

/// The folder for a guest's files: its name, made safe as one part of a path on any system.
pub fn folder_name(name: &str) -> String {
    const WINDOWS_DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];
    let mut folder: String = clean_name(name)
        .chars()
        .map(|c| {
            if c.is_alphanumeric() || c == '-' {
                c
            } else {
                '_'
            }
        })
        .collect();
    if WINDOWS_DEVICES.contains(&folder.to_lowercase().trim_end_matches(char::is_numeric)) {
        folder.push('_');
    }
    folder
}

/// Some editors put a byte-order mark in front of what they save.
pub(crate) fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

fn is_plain(c: char) -> bool {
    let is_invisible = matches!(c, '\u{200b}' | '\u{2060}'..='\u{206f}' | '\u{feff}');
    let sets_direction = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}');
    let breaks_or_reorders = matches!(c, '\u{2028}'..='\u{202e}');
    !(c.is_control() || is_invisible || sets_direction || breaks_or_reorders)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_control_characters_and_keep_the_rest() {
        assert_eq!(clean_name(" Zoë\x1b[2J\n\u{202e}<b> "), "Zoë[2J<b>");
        assert_eq!(clean_name("\t\r"), "guest");
        assert_eq!(clean_name(&"é".repeat(99)).chars().count(), MAX_NAME_CHARS);
        assert_eq!(plain_text("a\x1b[0m\n"), "a\\u{1b}[0m\\n");
    }

    #[test]
    fn a_name_cannot_leave_its_folder() {
        assert_eq!(
            ["../../x", "C:\\a", "bot-1", "COM1"].map(folder_name),
            ["______x", "C__a", "bot-1", "COM1_"]
        );
    }
}

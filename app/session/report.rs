//! The tables that end a run.

use std::path::Path;

use backswing_guest::{Summary, Way};
use backswing_netem::{Counts, Link};
use backswing_shared::internal::logs::file_names;
use backswing_shared::internal::text::plain_text;
use comfy_table::presets::ASCII_MARKDOWN;
use comfy_table::{CellAlignment, Table};

pub(crate) const CLAMP_ADVICE: &str =
    "--max-rewind auto lets each guest look back as far as its link needs.";

/// Whether a cap is getting in a guest's way: a quarter of its attacks, and more than a few.
pub(crate) fn are_many_clamped(attacks: u64, clamped: u64) -> bool {
    clamped >= 5 && clamped * 4 >= attacks
}

/// A table whose first `labels` columns are words, and the rest numbers.
pub(crate) fn grid<const N: usize>(
    header: [&str; N],
    labels: usize,
    rows: impl IntoIterator<Item = [String; N]>,
) -> Table {
    grid_of_any_width(header, labels, rows)
}

pub(crate) fn grid_of_any_width<'a>(
    header: impl IntoIterator<Item = &'a str>,
    labels: usize,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
) -> Table {
    let mut table = Table::new();
    table
        .load_style(ASCII_MARKDOWN)
        .set_header(Vec::from_iter(header));
    table.add_rows(
        rows.into_iter()
            .map(|row| row.into_iter().map(|cell| plain_text(&cell))),
    );
    for column in table.column_iter_mut().skip(labels) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table
}

/// One row for each guest.
pub(crate) fn table(summaries: &[Summary]) -> Table {
    let header = [
        "bot",
        "link",
        "buffer",
        "frozen frames",
        "corrected",
        "attacks",
        "hits seen",
        "counted",
        "cap",
        "friend",
        "clamped",
        "unseen",
    ];
    let mut rows = Vec::new();
    for summary in summaries {
        let figures = &summary.figures;
        rows.push([
            summary.name.clone(),
            match summary.way {
                Way::Direct => summary.link.clone(),
                way => format!("{} ({way})", summary.link),
            },
            format!("{:.0} ms", figures.buffer_ms),
            format!("{} of {}", figures.frozen_frames, figures.frames),
            figures.visible_corrections.to_string(),
            figures.attacks.to_string(),
            figures.seen_hits.to_string(),
            figures.seen_hits_counted.to_string(),
            figures.seen_hits_clamped.to_string(),
            figures.seen_hits_gone.to_string(),
            figures.clamped.to_string(),
            format!("{} of {}", figures.unseen_threat_hits, figures.threat_hits),
        ]);
    }
    grid(header, 2, rows)
}

/// The table, what its columns mean, and where to look next.
pub(crate) fn explained(summaries: &[Summary], has_fixed_cap: bool) -> String {
    let mut text = format!(
        "{}

buffer         how far in the past the bot drew everyone else, to ride out its link
frozen frames  frames in which the others stood still, for want of news
corrected      times that the host moved the bot by over 1 px from where it had predicted
hits seen      attacks that landed on the bot's own screen
counted        those that the host confirmed
cap            those lost to the rewind cap
friend         those lost because a friend got to the target first
clamped        attacks whose view was older than the rewind cap, so judged at the cap, not as seen
unseen         of the bullets that hit the bot, those that missed on its own screen",
        table(summaries)
    );
    let hindered = summaries
        .iter()
        .filter(|bot| are_many_clamped(bot.figures.attacks, bot.figures.clamped))
        .count();
    if has_fixed_cap && hindered > 0 {
        text += &format!(
            "\n\nThe cap clamped many attacks of {hindered} of the {} bots.\n{CLAMP_ADVICE}",
            summaries.len()
        );
    }
    text
}

pub(crate) fn host_link_line(link: &Link, up: Counts, down: Counts) -> String {
    format!(
        "All bots shared the host's link, {link}.\n\
         It lost {} of {} packets going up, and {} of {} going down.",
        up.dropped.packets, up.offered.packets, down.dropped.packets, down.offered.packets
    )
}

pub(crate) fn hit_log_line(folder: &Path) -> String {
    format!(
        "Every decision is in the hit log: {}",
        folder.join(file_names::HITS).display()
    )
}

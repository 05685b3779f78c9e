//! One `frames.jsonl`. It may hold hours, so only an index stays in memory.

use std::ops::Range;
use std::path::PathBuf;

use backswing_shared::{Bookmark, FrameRecord, HostTime, LogError, Span, read_lines};
use serde::Deserialize;

const BOOKMARK_EVERY: Span = Span::ms(1000);
/// A clip holds no more, however fast the window drew.
const MOST_FRAMES: usize = 4000;

pub struct Reel {
    path: PathBuf,
    pub first: FrameRecord,
    pub last_view: HostTime,
    bookmarks: Vec<(HostTime, Bookmark)>,
}

#[derive(Deserialize)]
struct Timing {
    view_ms: HostTime,
}

impl Reel {
    /// Reads the file through once. Nothing, if it has no frames.
    pub fn index(path: PathBuf) -> Result<Option<Self>, LogError> {
        let Some(first) = read_lines::<FrameRecord>(&path)?.next().transpose()? else { return Ok(None) };
        let mut lines = read_lines::<Timing>(&path)?;
        let mut bookmarks = vec![(first.view, lines.bookmark()?)];
        let (mut last_view, mut last_marked) = (first.view, first.view);
        while let Some(frame) = lines.next() {
            last_view = frame?.view_ms;
            if last_view - last_marked >= BOOKMARK_EVERY {
                last_marked = last_view;
                bookmarks.push((last_view, lines.bookmark()?));
            }
        }
        Ok(Some(Self { path, first, last_view, bookmarks }))
    }

    /// The frames that show these moments.
    pub fn frames(&self, views: Range<HostTime>) -> Result<Vec<FrameRecord>, LogError> {
        let nearest = self.bookmarks.partition_point(|(view, _)| *view < views.start).saturating_sub(1);
        read_lines::<FrameRecord>(&self.path)?
            .resumed_at(self.bookmarks[nearest].1)?
            .skip_while(|frame| frame.as_ref().is_ok_and(|frame| frame.view < views.start))
            .take_while(|frame| !frame.as_ref().is_ok_and(|frame| frame.view >= views.end))
            .take(MOST_FRAMES)
            .collect()
    }
}

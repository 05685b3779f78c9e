//! One `frames.jsonl`. It may hold hours, so only an index stays in memory.

use std::ops::Range;
use std::path::PathBuf;

use backswing_shared::internal::logs::{Bookmark, Files};
use backswing_shared::{Floor, FrameRecord, HostTime, LogError, Pos, Span};
use serde::Deserialize;

const BOOKMARK_EVERY: Span = Span::ms(1000);
/// A clip holds no more, however fast the window drew.
const MOST_FRAMES: usize = 4000;
/// More would make a replay too large for a browser.
pub const MOST_ENTITIES: usize = 300;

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
    /// Reads the file through once. Nothing, if it is missing or has no frames.
    pub fn index(files: &dyn Files, path: PathBuf) -> Result<Option<Self>, LogError> {
        if !files.has(&path) {
            return Ok(None);
        }
        let Some(first) = files.records::<FrameRecord>(&path)?.next().transpose()? else {
            return Ok(None);
        };
        let mut lines = files.records::<Timing>(&path)?;
        let mut bookmarks = vec![(first.view, lines.bookmark()?)];
        let (mut last_view, mut last_marked) = (first.view, first.view);
        while let Some(frame) = lines.next() {
            last_view = frame?.view_ms;
            if last_view - last_marked >= BOOKMARK_EVERY {
                last_marked = last_view;
                bookmarks.push((last_view, lines.bookmark()?));
            }
        }
        Ok(Some(Self {
            path,
            first,
            last_view,
            bookmarks,
        }))
    }

    /// The frames that show these moments. Of a crowd, each keeps the entities nearest to `focus`,
    /// or without one to its own player.
    pub fn frames(
        &self,
        files: &dyn Files,
        views: Range<HostTime>,
        focus: Option<(Floor, Pos)>,
    ) -> Result<Vec<FrameRecord>, LogError> {
        let nearest = self
            .bookmarks
            .partition_point(|(view, _)| *view < views.start)
            .saturating_sub(1);
        let (_, bookmark) = self.bookmarks[nearest];
        let mut frames = Vec::new();
        for frame in files
            .records::<FrameRecord>(&self.path)?
            .resumed_at(bookmark)?
        {
            let mut frame = frame?;
            if frame.view >= views.end || frames.len() == MOST_FRAMES {
                break;
            }
            if frame.view >= views.start {
                let own = (frame.floor, frame.me.unwrap_or_default());
                thin_out(&mut frame, focus.unwrap_or(own));
                frames.push(frame);
            }
        }
        Ok(frames)
    }
}

fn thin_out(frame: &mut FrameRecord, (floor, centre): (Floor, Pos)) {
    if frame.drawn.len() > MOST_ENTITIES {
        let drawn = &mut frame.drawn;
        drawn.sort_by_cached_key(|drawn| (drawn.floor != floor, drawn.pos.distance(centre)));
        drawn.truncate(MOST_ENTITIES);
        drawn.shrink_to_fit();
    }
}

//! Placing entities at a view: the one function that both draws and judges.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::pair::{Blend, Pair, Progress};
use super::smoothing::Offsets;
use super::snapshot::{LevelList, Snapshot, Track};
use super::stamp::Stamp;
use super::transform::Transform;
use crate::{Entity, Floor, HostTime, Id, Pos, Ride, Tick};

/// The looks that stand in for the snapshots' own. An entity with none is left out.
pub(crate) type Overlay<Look> = BTreeMap<Id, Option<Look>>;

/// Everyone else on one player's floor, as its screen shows them at one moment.
///
/// It includes the [predicted effects](crate::Game::predict_hit) of that player's own hits.
/// Entities are placed only when asked for, so a view costs little until it is read.
#[derive(Clone, Debug)]
#[doc(alias = "entity interpolation", alias = "rewound world")]
pub struct View<Look> {
    progress: Progress,
    viewer: Option<Id>,
    /// The host's own pictures have none, and show every floor.
    floor: Option<Floor>,
    pub(super) pair: Blend<Look>,
    smoothings: Vec<Offsets<Look>>,
    /// A position that stands in for the snapshots' own.
    moved: Option<(Id, Transform)>,
    overlay: Option<Arc<Overlay<Look>>>,
}

impl<Look: Clone> View<Look> {
    /// A view in which `entities` stand still, for testing a game's rules alone.
    pub fn of(tick: Tick, entities: impl IntoIterator<Item = Entity<Look>>) -> Self {
        let snapshot =
            Snapshot::empty(tick).followed_by(tick, entities.into_iter(), [].into_iter());
        let snapshot = Arc::new(snapshot);
        view_between(None, tick.time(), snapshot.clone(), snapshot)
    }

    /// The moment on the host's clock that this view shows.
    pub fn time(&self) -> HostTime {
        self.progress.time
    }

    /// Whether the match is [paused](crate::World::pause) at that moment. A step in such a view
    /// does nothing.
    pub fn is_paused(&self) -> bool {
        self.snapshot_in_force().is_paused
    }

    /// The floor that it shows.
    pub fn floor(&self) -> Floor {
        self.floor.unwrap_or_default()
    }

    /// Every entity but the viewer's own player and things, in order of id.
    pub fn entities(&self) -> impl Iterator<Item = Entity<&Look>> {
        self.entities_where(|_| true)
    }

    /// The entities whose look is `wanted`. The rest are not placed, which makes this cheaper.
    pub fn entities_where(
        &self,
        wanted: impl Fn(&Look) -> bool,
    ) -> impl Iterator<Item = Entity<&Look>> {
        let mut earlier = self.pair.from.tracks_in_order();
        self.pair.to.tracks.iter().filter_map(move |track| {
            let old = earlier(track.id);
            let might_be = wanted(&track.look)
                || old.is_some_and(|old| wanted(&old.look))
                || self.predicted_look(track.id).is_some();
            if !might_be {
                return None;
            }
            self.place(old, track).filter(|entity| wanted(entity.look))
        })
    }

    /// One entity, if it is in the picture.
    pub fn get(&self, id: Id) -> Option<Entity<&Look>> {
        self.place(self.pair.from.track(id), self.pair.to.track(id)?)
    }

    /// Where `ride` has taken something that was at `pos`. That is still `pos` if it rides
    /// nothing, or nothing in this picture.
    pub fn carry(&self, pos: Pos, ride: Option<Ride>) -> Pos {
        let Some(ride) = ride else { return pos };
        self.get(ride.parent)
            .map_or(pos, |parent| parent.pos + ride.offset)
    }

    /// The same for its height.
    pub fn carry_height(&self, height: i32, ride: Option<Ride>) -> i32 {
        let Some(ride) = ride else { return height };
        self.get(ride.parent)
            .map_or(height, |parent| parent.height.saturating_add(ride.height))
    }

    /// The track that an entity's look is drawn from, and the tick of its snapshot.
    pub(crate) fn source_of(&self, id: Id) -> Option<(Tick, &Track<Look>)> {
        let new = self.pair.to.track(id)?;
        let placed = self
            .pair
            .place_track(self.pair.from.track(id), new, self.time());
        match placed {
            Some((_, track)) if !std::ptr::eq(track, new) => Some((self.pair.from.tick, track)),
            _ => Some((self.pair.to.tick, new)),
        }
    }

    pub(crate) fn with_overlay(mut self, overlay: Overlay<Look>) -> Self {
        self.overlay = (!overlay.is_empty()).then(|| Arc::new(overlay));
        self
    }

    /// The snapshot that says what isn't blended.
    fn snapshot_in_force(&self) -> &Snapshot<Look> {
        if self.time() < self.pair.to.tick.time() {
            &self.pair.from
        } else {
            &self.pair.to
        }
    }

    pub(super) fn place<'a>(
        &'a self,
        old: Option<&'a Track<Look>>,
        new: &'a Track<Look>,
    ) -> Option<Entity<&'a Look>> {
        let (unsmoothed, track) = self.pair.interpolate(old, new, self.progress)?;
        let mut entity = self.entity_at(track, unsmoothed)?;
        let mut at = unsmoothed;
        for offsets in &self.smoothings {
            at += offsets.of(track.id, track.since).unwrap_or_default();
        }
        if let Some((id, moved)) = self.moved
            && id == track.id
        {
            at = moved;
        }
        (entity.pos, entity.height, entity.heading) = (at.pos, at.height, at.heading);
        Some(entity)
    }

    #[inline]
    pub(super) fn entity_at<'a>(
        &'a self,
        track: &'a Track<Look>,
        at: Transform,
    ) -> Option<Entity<&'a Look>> {
        if self.floor.is_some_and(|floor| floor != track.floor) {
            return None;
        }
        // The viewer draws these from its own prediction.
        if self.viewer == Some(track.owner.unwrap_or(track.id)) {
            return None;
        }
        let look = match self.predicted_look(track.id) {
            Some(predicted) => predicted.as_ref()?,
            None => &track.look,
        };
        let ride = track.parent.map(|parent| {
            let on_parent = at - self.pair.anchor(track.parent, self.time());
            Ride {
                parent,
                offset: on_parent.pos,
                height: on_parent.height,
            }
        });
        Some(Entity {
            id: track.id,
            pos: at.pos,
            height: at.height,
            heading: at.heading,
            floor: track.floor,
            teleports: track.teleports,
            look,
            ride,
            owner: track.owner,
        })
    }

    #[inline]
    pub(super) fn predicted_look(&self, id: Id) -> Option<&Option<Look>> {
        self.overlay.as_ref()?.get(&id)
    }
}

/// The picture that `stamp` names, or nothing if `find` lacks one of its snapshots.
pub fn view_of_stamp<'a, Look: 'a>(
    viewer: Id,
    stamp: &Stamp,
    find: impl Fn(Tick) -> Option<&'a Arc<Snapshot<Look>>>,
) -> Option<View<Look>> {
    let blend = |pair: Pair| {
        Some(Blend {
            from: find(pair.from)?.clone(),
            to: find(pair.to)?.clone(),
        })
    };
    let offsets = stamp.smoothings.iter().map(|smoothing| {
        Some(Offsets {
            left: blend(smoothing.left)?,
            onto: blend(smoothing.onto)?,
            at: smoothing.at,
            remaining: smoothing.remaining(stamp.view),
            length: smoothing.length(),
        })
    });
    let pair = blend(stamp.pair)?;
    Some(View {
        progress: pair.progress(stamp.view),
        viewer: Some(viewer),
        pair,
        smoothings: offsets.collect::<Option<_>>()?,
        floor: None,
        moved: None,
        overlay: None,
    })
}

/// The picture at `time`, straight from two snapshots.
pub fn view_between<Look>(
    viewer: Option<Id>,
    time: HostTime,
    from: Arc<Snapshot<Look>>,
    to: Arc<Snapshot<Look>>,
) -> View<Look> {
    let pair = Blend { from, to };
    View {
        progress: pair.progress(time),
        viewer,
        pair,
        smoothings: Vec::new(),
        floor: None,
        moved: None,
        overlay: None,
    }
}

/// The tick of the newer snapshot behind a picture.
pub fn newest_tick<Look>(view: &View<Look>) -> Tick {
    view.pair.to.tick
}

/// The levels that a step in this picture may use.
pub fn levels_of_view<Look: Clone>(view: &View<Look>) -> &LevelList {
    &view.snapshot_in_force().levels
}

/// The same picture, as a player on `floor` sees it.
pub fn view_on_floor<Look>(mut view: View<Look>, floor: Floor) -> View<Look> {
    view.floor = Some(floor);
    view
}

/// The same picture with one entity somewhere else.
pub fn view_with_moved<Look>(mut view: View<Look>, id: Id, at: Transform) -> View<Look> {
    view.moved = Some((id, at));
    view
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Span;
    use crate::interpolation::smoothing::Smoothing;

    const THING: Id = Id(1);

    /// The snapshot of every tick, where `at` says what the one entity is doing.
    fn history(at: impl Fn(u32) -> Option<(i32, u8)>) -> Vec<Arc<Snapshot<u32>>> {
        let mut last = Snapshot::empty(Tick(0));
        let snapshots = (0..60).map(|tick| {
            let entity = at(tick).map(|(x, teleports)| {
                Entity::new(THING, Pos::px(x, 0), tick).with_teleports(teleports)
            });
            last = last.followed_by(Tick(tick), entity.into_iter(), [].into_iter());
            Arc::new(last.clone())
        });
        snapshots.collect()
    }

    fn pair(from: u32, to: u32) -> Pair {
        Pair {
            from: Tick(from),
            to: Tick(to),
        }
    }

    fn x_at(
        history: &[Arc<Snapshot<u32>>],
        pair: Pair,
        ms: i64,
        smoothings: &[Smoothing],
    ) -> Option<f64> {
        let stamp = Stamp {
            view: HostTime::START + Span::ms(ms),
            pair,
            smoothings: smoothings.to_vec(),
            jumped: false,
        };
        let view = view_of_stamp(Id(9), &stamp, |tick| history.get(tick.0 as usize)).unwrap();
        assert_eq!(view.entities().next(), view.get(THING));
        view.get(THING).map(|entity| entity.pos.to_px()[0])
    }

    #[test]
    fn it_interpolates_then_extrapolates_then_holds() {
        let history = history(|tick| Some((tick as i32 * 10, 0)));
        let at = |ms| x_at(&history, pair(0, 6), ms, &[]);
        assert_eq!(
            [at(50), at(200), at(250), at(900)],
            [30.0, 120.0, 150.0, 150.0].map(Some)
        );
    }

    #[test]
    fn height_and_heading_are_blended_alike_and_a_turn_takes_the_shorter_way() {
        let mut last = Snapshot::empty(Tick(0));
        let [from, to] = [(0, 0, 315), (6, 80, 45)].map(|(tick, height, degrees)| {
            let entity = Entity::new(THING, Pos::ZERO, ())
                .with_height(height)
                .with_heading(crate::Heading::from_degrees(degrees));
            last = last.followed_by(Tick(tick), [entity].into_iter(), [].into_iter());
            Arc::new(last.clone())
        });
        let at = |ms| {
            let view = view_between(
                None,
                HostTime::START + Span::ms(ms),
                from.clone(),
                to.clone(),
            );
            let thing = view.get(THING).unwrap();
            (thing.height, thing.heading.to_degrees())
        };
        assert_eq!(
            [at(25), at(50), at(150)],
            [(20, 337.5), (40, 0.0), (120, 90.0)]
        );
    }

    #[test]
    fn the_look_changes_when_its_snapshot_is_reached() {
        let history = history(|_| Some((0, 0)));
        let look_at = |ms| {
            let view = view_between(
                None,
                HostTime::START + Span::ms(ms),
                history[0].clone(),
                history[6].clone(),
            );
            *view.get(THING).unwrap().look
        };
        assert_eq!([look_at(99), look_at(100)], [0, 6]);
    }

    #[test]
    fn nothing_slides_across_a_teleport() {
        let history = history(|tick| {
            Some(if tick < 3 {
                (0, 0)
            } else {
                (1000 + tick as i32 - 3, 1)
            })
        });
        let at = |ms| x_at(&history, pair(0, 6), ms, &[]);
        assert_eq!([at(49), at(50), at(100)], [0.0, 1000.0, 1003.0].map(Some));
    }

    #[test]
    fn a_life_between_two_snapshots_is_still_drawn() {
        let history = history(|tick| (tick == 3).then_some((70, 0)));
        let at = |ms| x_at(&history, pair(0, 6), ms, &[]);
        assert_eq!(
            [at(49), at(50), at(83), at(84)],
            [None, Some(70.0), Some(70.0), None]
        );
    }

    #[test]
    fn a_move_is_known_though_it_began_or_ended_between_two_views() {
        let history = history(|tick| (3..10).contains(&tick).then_some((tick as i32 * 10, 0)));
        let view = |tick: u32| {
            view_between(
                None,
                Tick(tick).time(),
                history[tick as usize].clone(),
                history[tick as usize].clone(),
            )
        };
        let way = |from, to| {
            let (earlier, later) = (view(from), view(to));
            later
                .moves_since(&earlier, |_| true)
                .next()
                .map(|way| (way.from.x / 8, way.entity.pos.x / 8, way.is_new))
        };
        assert_eq!(
            [way(4, 6), way(1, 5), way(5, 20)],
            [(40, 60, false), (30, 50, true), (50, 90, false)].map(Some)
        );
        assert_eq!(
            [way(1, 20), way(10, 11), way(12, 20), way(0, 2)],
            [Some((30, 90, true)), None, None, None]
        );
    }

    #[test]
    fn a_smoothing_starts_at_the_extrapolation_and_ends_at_the_truth() {
        let history = history(|tick| Some((60 - (tick as i32 - 6).abs() * 10, 0)));
        let smoothing = Smoothing {
            left: pair(0, 6),
            onto: pair(6, 30),
            at: HostTime::START + Span::ms(200),
        };
        assert_eq!(smoothing.length(), Span::ms(150));
        let at = |ms| x_at(&history, pair(6, 30), ms, &[smoothing]);
        assert_eq!(at(200), x_at(&history, pair(0, 6), 200, &[]));
        assert_eq!([at(200), at(275), at(350)], [120.0, 15.0, -90.0].map(Some));
    }
}

//! A verdict, together with all the geometry that it follows from.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use crate::geometry::{px, saturate};
use crate::{Body, DecisionData, Id, Move, Pos, Rect, Shape, Target};

/// One attack or threat, decided.
///
/// Make one with [`Decision::nearest`], [`Decision::all`] or [`Decision::nearest_3d`]. It holds
/// enough to be judged again with no game at hand, which is how a hit log is audited.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Decision {
    /// The game's word for it, such as `swing`, `shot` or `bullet`.
    pub kind: Cow<'static, str>,
    /// What came of it.
    pub verdict: Verdict,
    /// Where the player was.
    pub origin: Pos,
    /// The nearest candidate, if there was any.
    pub target: Option<Id>,
    /// Where that was.
    pub target_pos: Option<Pos>,
    /// How far inside the shape its edge was, in units. Negative outside.
    #[serde(with = "px::optional", rename = "margin_px")]
    pub margin: Option<i32>,
    /// How far its centre, its box or its capsule's line was from the origin, in units.
    #[serde(with = "px::optional", rename = "distance_px")]
    pub distance: Option<i32>,
    /// Its radius, in units.
    #[serde(with = "px::optional", rename = "radius_px")]
    pub radius: Option<i32>,
    /// The region that was tested.
    pub shape: Shape,
    /// The cover that cut the ray, or stood between the origin and the target. A
    /// [ray in space](Shape::Ray3) holds its own.
    pub cover: Vec<Rect>,
    /// Which of the target's hitboxes it was.
    #[serde(default)]
    pub part: u8,
    /// That hitbox's form.
    #[serde(default)]
    pub body: Body,
    /// The game's own, from [`with_data`](Self::with_data).
    #[serde(default)]
    pub data: DecisionData,
}

impl Decision {
    /// Tests `shape` against every candidate, and decides on the nearest one that it hits.
    /// If it hits none, the decision names the one that it came closest to.
    ///
    /// `cover` stops rays and capsules, and no other shape.
    pub fn nearest(
        kind: impl Into<Cow<'static, str>>,
        origin: Pos,
        shape: Shape,
        candidates: impl IntoIterator<Item = Target>,
        cover: &[Rect],
    ) -> Self {
        let test = HitTest {
            origin,
            shape: shape.flattened(),
            cover,
        };
        let results = candidates.into_iter().map(|target| test.try_on(target));
        test.decide(kind.into(), results.min_by_key(|result| test.rank(result)))
    }

    /// A decision for each entity that `shape` hits, nearest first: a cleave, or a blast. An entity
    /// with several hitboxes is hit once, on the nearest. If it hits none, there is one miss.
    #[doc(alias = "cleave", alias = "area of effect")]
    pub fn all(
        kind: impl Into<Cow<'static, str>>,
        origin: Pos,
        shape: Shape,
        candidates: impl IntoIterator<Item = Target>,
        cover: &[Rect],
    ) -> Vec<Self> {
        let kind = kind.into();
        let test = HitTest {
            origin,
            shape: shape.flattened(),
            cover,
        };
        let mut results: Vec<_> = candidates
            .into_iter()
            .map(|target| test.try_on(target))
            .collect();
        results.sort_by_key(|result| test.rank(result));

        let mut decisions = Vec::new();
        let mut already_hit = BTreeSet::new();
        for &result in &results {
            if result.verdict == Verdict::Hit && already_hit.insert(result.target.id) {
                decisions.push(test.decide(kind.clone(), Some(result)));
            }
        }
        if decisions.is_empty() {
            decisions.push(test.decide(kind, results.first().copied()));
        }
        decisions
    }

    /// Decides whether a `threat` came within `reach` of a player who went `from` one place `to`
    /// another in the same time. `reach` is both their radii, in units.
    pub fn swept<Look>(
        kind: impl Into<Cow<'static, str>>,
        from: Pos,
        to: Pos,
        threat: &Move<'_, Look>,
        reach: i32,
    ) -> Self {
        let shape = Shape::Sweep {
            origin_before: from,
            target_before: threat.from,
        };
        Self::nearest(
            kind,
            to,
            shape,
            [Target::new(threat.entity.id, threat.entity.pos, reach)],
            &[],
        )
    }

    /// The same decision with the game's own data: which weapon, which arrow, how much charge.
    /// It is logged and sent with the verdict, so keep it small.
    /// [`DecisionData::read`] gives it back.
    #[must_use]
    pub fn with_data(self, data: &impl Serialize) -> Self {
        Self {
            data: DecisionData::of(data),
            ..self
        }
    }

    /// The target, if it was hit.
    pub fn hit(&self) -> Option<Id> {
        self.target.filter(|_| self.verdict == Verdict::Hit)
    }

    /// The target, if the attack reached it, even though someone else had got there first. A guest
    /// can always predict this, so use it for what happens either way,
    /// such as an arrow being spent.
    pub fn touched(&self) -> Option<Id> {
        self.target
            .filter(|_| matches!(self.verdict, Verdict::Hit | Verdict::Gone))
    }

    /// What this decision's own geometry gives when it is tested afresh.
    #[must_use]
    pub fn judged_again(&self) -> Self {
        if let Some(again) = self.cast_again() {
            return again;
        }
        let target = match (self.target, self.target_pos, self.radius) {
            (Some(id), Some(pos), Some(radius)) => Some(Target {
                id,
                pos,
                radius,
                body: self.body,
                part: self.part,
            }),
            _ => None,
        };
        let again = Self::nearest(
            self.kind.clone(),
            self.origin,
            self.shape,
            target,
            &self.cover,
        );
        Self {
            data: self.data.clone(),
            ..again
        }
    }
}

/// By hand, because a log leaves out what a game doesn't use, and the wire's format can't.
/// Whether two decisions can be of one attack. Both ends pair them by this.
pub fn are_alike(one: &Decision, other: &Decision) -> bool {
    one.kind == other.kind && one.data == other.data
}

impl Serialize for Decision {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let needs_all = !serializer.is_human_readable();
        let has_hitbox = needs_all || self.part != 0 || self.body != Body::Circle;
        let has_data = needs_all || self.data != DecisionData::default();
        let count = 10 + 2 * usize::from(has_hitbox) + usize::from(has_data);

        let mut fields = serializer.serialize_struct("Decision", count)?;
        fields.serialize_field("kind", &self.kind)?;
        fields.serialize_field("verdict", &self.verdict)?;
        fields.serialize_field("origin", &self.origin)?;
        fields.serialize_field("target", &self.target)?;
        fields.serialize_field("target_pos", &self.target_pos)?;
        fields.serialize_field("margin_px", &self.margin.map(px::Length))?;
        fields.serialize_field("distance_px", &self.distance.map(px::Length))?;
        fields.serialize_field("radius_px", &self.radius.map(px::Length))?;
        fields.serialize_field("shape", &self.shape)?;
        fields.serialize_field("cover", &self.cover)?;
        if has_hitbox {
            fields.serialize_field("part", &self.part)?;
            fields.serialize_field("body", &self.body)?;
        }
        if has_data {
            fields.serialize_field("data", &self.data)?;
        }
        fields.end()
    }
}

/// A shape in its place, with the cover around it.
struct HitTest<'a> {
    origin: Pos,
    shape: Shape,
    cover: &'a [Rect],
}

/// How one candidate fared.
#[derive(Clone, Copy)]
struct TestResult {
    target: Target,
    margin: i32,
    verdict: Verdict,
}

impl HitTest<'_> {
    #[inline]
    fn try_on(&self, target: Target) -> TestResult {
        let margin = target.margin(self.origin, self.shape);
        let is_blocked = self
            .shape
            .line_end()
            .is_some_and(|end| self.is_blocked(end, target, margin));
        let verdict = if is_blocked {
            Verdict::Blocked
        } else if margin > 0 {
            Verdict::Hit
        } else {
            Verdict::Miss
        };
        TestResult {
            target,
            margin,
            verdict,
        }
    }

    /// Lowest for the nearest hit, and among misses for the narrowest.
    #[inline]
    fn rank(&self, result: &TestResult) -> (bool, i32, Reverse<i32>) {
        let is_hit = result.verdict == Verdict::Hit;
        let distance = if is_hit {
            result.target.distance(self.origin)
        } else {
            0
        };
        (!is_hit, distance, Reverse(result.margin))
    }

    /// Whether cover stops a line on its way to `end` before the target,
    /// or hides one that it misses.
    fn is_blocked(&self, end: Pos, target: Target, margin: i32) -> bool {
        if margin <= 0 {
            return self.first_cover(target.pos).is_some();
        }
        let Some(stop) = self.first_cover(end) else {
            return false;
        };
        if let (Shape::Ray { .. }, Body::Circle) = (self.shape, target.body) {
            // The ray meets the target's edge half a chord before it passes the centre.
            let aside = i128::from(self.shape.distance(self.origin, target.pos));
            let other_side = |long: i32| (i128::from(long).pow(2) - aside.pow(2)).max(0).isqrt();
            let to_centre = other_side(self.origin.distance(target.pos));
            return stop < saturate(to_centre - other_side(target.radius));
        }
        let stopped = self
            .shape
            .stopped_at(self.origin + (end - self.origin).with_length(stop));
        target.margin(self.origin, stopped) <= 0
    }

    /// How far the way to `end` goes before it enters cover.
    fn first_cover(&self, end: Pos) -> Option<i32> {
        self.cover
            .iter()
            .filter_map(|rect| rect.entry(self.origin, end))
            .min()
    }

    fn decide(&self, kind: Cow<'static, str>, result: Option<TestResult>) -> Decision {
        let target = result.map(|result| result.target);
        let mut cover = Vec::new();
        if let Some(end) = self.shape.line_end() {
            let is_on_the_way = |rect: &Rect, to: Pos| rect.entry(self.origin, to).is_some();
            for rect in self.cover {
                if is_on_the_way(rect, end)
                    || target.is_some_and(|target| is_on_the_way(rect, target.pos))
                {
                    cover.push(*rect);
                }
            }
        }
        Decision {
            kind,
            verdict: result.map_or(Verdict::Miss, |result| result.verdict),
            origin: self.origin,
            target: target.map(|target| target.id),
            target_pos: target.map(|target| target.pos),
            margin: result.map(|result| result.margin),
            distance: target.map(|target| target.distance(self.origin)),
            radius: target.map(|target| target.radius),
            shape: self.shape,
            cover,
            part: target.map_or(0, |target| target.part),
            body: target.map_or(Body::Circle, |target| target.body),
            data: DecisionData::default(),
        }
    }
}

/// What came of an attack or a threat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// It landed.
    Hit,
    /// It touched nothing.
    Miss,
    /// The target was behind cover.
    Blocked,
    /// It would have landed, but someone else got to the target first.
    Gone,
    /// The attacker was already out of the fight.
    Void,
    /// The host didn't believe the step's view stamp.
    Refused,
    /// The host gave no verdict on an attack that the guest saw. Only a guest's
    /// [`Ruling`](crate::Ruling) has this, and says why.
    Unjudged,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hit => "hit",
            Self::Miss => "miss",
            Self::Blocked => "blocked",
            Self::Gone => "gone",
            Self::Void => "void",
            Self::Refused => "refused",
            Self::Unjudged => "unjudged",
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PILLAR: Rect = Rect::new(Pos::px(100, -20), Pos::px(120, 20));

    fn shoot(targets: &[(i32, i32)], cover: &[Rect]) -> Decision {
        let targets = (1..)
            .zip(targets)
            .map(|(id, &(x, y))| Target::new(Id(id), Pos::px(x, y), 80));
        Decision::nearest(
            "shot",
            Pos::ZERO,
            Shape::Ray {
                to: Pos::px(500, 0),
            },
            targets,
            cover,
        )
    }

    #[test]
    fn the_nearest_target_is_hit_though_another_is_better_aimed_at() {
        let decision = shoot(&[(300, 0), (200, 9), (100, 11)], &[]);
        assert_eq!((decision.hit(), decision.margin), (Some(Id(2)), Some(8)));
    }

    #[test]
    fn a_miss_names_what_it_came_closest_to() {
        let decision = shoot(&[(50, 40), (400, 10)], &[]);
        assert_eq!(
            (decision.verdict, decision.target, decision.margin),
            (Verdict::Miss, Some(Id(2)), Some(0))
        );
        assert_eq!(shoot(&[], &[]).target, None);
    }

    #[test]
    fn cover_shields_only_what_is_behind_it() {
        assert_eq!(shoot(&[(200, 0)], &[PILLAR]).verdict, Verdict::Blocked);
        assert_eq!(shoot(&[(200, 25)], &[PILLAR]).verdict, Verdict::Blocked);
        assert_eq!(shoot(&[(200, 90)], &[PILLAR]).verdict, Verdict::Miss);
        assert_eq!(shoot(&[(95, 0)], &[PILLAR]).verdict, Verdict::Hit);
    }

    #[test]
    fn a_cleave_hits_each_entity_once_on_its_nearest_hitbox() {
        let at = |id, x, part| Target::new(Id(id), Pos::px(x, 0), 80).part(part);
        let cleave = |reach| {
            let targets = [at(1, 50, 0), at(1, 40, 1), at(2, -30, 0), at(3, 90, 0)];
            let decisions =
                Decision::all("cleave", Pos::ZERO, Shape::Circle { reach }, targets, &[]);
            Vec::from_iter(
                decisions
                    .iter()
                    .map(|it| (it.verdict, it.target.unwrap().0, it.part)),
            )
        };
        assert_eq!(cleave(400), [(Verdict::Hit, 2, 0), (Verdict::Hit, 1, 1)]);
        assert_eq!(cleave(80), [(Verdict::Miss, 2, 0)]);
    }

    #[test]
    fn cover_stops_a_capsule_short_of_a_box_behind_it() {
        let thrust = |x| {
            let shape = Shape::Capsule {
                to: Pos::px(500, 0),
                radius: 16,
            };
            let crate_ = Target::boxed(Id(1), Pos::px(x, 0), Pos::px(10, 10));
            Decision::nearest("thrust", Pos::ZERO, shape, [crate_], &[PILLAR]).verdict
        };
        assert_eq!(
            [90, 111, 113].map(thrust),
            [Verdict::Hit, Verdict::Hit, Verdict::Blocked]
        );
    }

    #[test]
    fn a_games_data_survives_the_wire_and_the_log() {
        let decision = shoot(&[], &[]).with_data(&("bow", 0.1f32, u64::MAX));
        let sent: Decision = crate::wire::unpack(&crate::wire::pack(&decision)).unwrap();
        let logged: Decision =
            serde_json::from_str(&serde_json::to_string(&sent).unwrap()).unwrap();
        assert_eq!(logged, decision);
        assert_eq!(
            logged.data.read(),
            Some(("bow".to_owned(), 0.1f32, u64::MAX))
        );
        assert_eq!(logged.data.read::<bool>(), None);
    }

    proptest! {
        #![proptest_config(crate::seeded::config())]

        #[test]
        fn a_logged_decision_judges_again_to_itself(
            targets in prop::collection::vec((-50..300, -60..60), 0..6),
        ) {
            let decision = shoot(&targets, &[PILLAR, PILLAR.grown(-40)]);
            let logged: Decision =
                serde_json::from_str(&serde_json::to_string(&decision).unwrap()).unwrap();
            prop_assert_eq!(logged.judged_again(), decision);
        }

        #[test]
        fn no_geometry_panics(
            n in prop::array::uniform11(prop_oneof![any::<i32>(), Just(i32::MIN), Just(i32::MAX), Just(0)]),
        ) {
            let [a, b, c, d, e] = [0, 2, 4, 6, 8].map(|i| Pos::new(n[i], n[i + 1]));
            let sweep = Shape::Sweep {
                origin_before: b,
                target_before: d,
            };
            let capsule = Shape::Capsule {
                to: b,
                radius: n[3],
            };
            let targets = [
                Target::new(Id(1), c, n[10]),
                Target::boxed(Id(1), c, e),
                Target::capsule(Id(1), c, e, n[10]),
            ];
            for shape in [
                Shape::Circle { reach: n[2] },
                Shape::Arc { first: b, last: d },
                Shape::Ray { to: b },
                sweep,
                capsule,
                Shape::Box {
                    area: Rect::new(b, d),
                },
            ] {
                for target in targets {
                    let decision = Decision::nearest("any", a, shape, [target], &[Rect::new(d, e)]);
                    prop_assert_eq!(decision.judged_again(), decision);
                }
            }
        }
    }
}

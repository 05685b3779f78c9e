//! Deciding a shot in space: a ray against hitboxes, through cover.
//!
//! It is an ordinary [`Decision`]. The ray's heights and the cover that stopped it are in its
//! shape, and the hitbox's height is in its body, so a flat game's decisions carry none of them.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::raycast::{Cast, Ray, Share, cast, distance_to_core};
use crate::interpolation::transform::Transform;
use crate::{Body, Decision, DecisionData, Pos3, Shape, Solid, Target3, Verdict};

impl Decision {
    /// Casts a ray `from` one point in space `to` another, and decides on the first hitbox that it
    /// enters. If `cover` stops it short of one that it would have entered, that is `blocked`.
    /// Otherwise the decision names the one that it came closest to.
    ///
    /// ```
    /// use backswing_shared::{Decision, Entity, Id, Pos, Pos3, Rect, Solid, Target3, Verdict};
    ///
    /// const BODY: Solid = Solid::boxed(Pos3::px(0, 0, 24), Pos3::px(5, 9, 24));
    /// const HEAD: Solid = Solid::sphere(Pos3::px(0, 0, 54), 48);
    ///
    /// let foe = Entity::new(Id(2), Pos::px(300, 0), ());
    /// let hitboxes = [
    ///     Target3::new(foe.id, BODY.on(&foe)),
    ///     Target3::new(foe.id, HEAD.on(&foe)).part(1),
    /// ];
    /// let low_wall = Solid::wall(Rect::new(Pos::px(270, -50), Pos::px(280, 50)), 40 * 8);
    /// let shoot = |at| Decision::nearest_3d("shot", Pos3::px(0, 0, 54), at, hitboxes, &[low_wall]);
    ///
    /// assert_eq!(shoot(Pos3::px(300, 0, 24)).verdict, Verdict::Blocked);
    /// let headshot = shoot(Pos3::px(300, 0, 54));
    /// assert_eq!((headshot.hit(), headshot.part), (Some(foe.id), 1));
    /// assert_eq!(headshot.impact(), Some(Pos3::px(294, 0, 54)));
    /// ```
    #[doc(alias = "raycast", alias = "hitscan")]
    pub fn nearest_3d(
        kind: impl Into<Cow<'static, str>>,
        from: Pos3,
        to: Pos3,
        candidates: impl IntoIterator<Item = Target3>,
        cover: &[Solid],
    ) -> Self {
        let shot = Shot::new(Ray { from, to }, cover);
        let results = candidates.into_iter().map(|target| shot.try_on(target));
        shot.decide(kind.into(), results.min_by_key(TestResult::rank))
    }

    /// A decision for each entity that a ray in space enters before `cover` stops it, nearest
    /// first: a shot that pierces. If it hits none, there is one,
    /// as from [`nearest_3d`](Self::nearest_3d).
    pub fn all_3d(
        kind: impl Into<Cow<'static, str>>,
        from: Pos3,
        to: Pos3,
        candidates: impl IntoIterator<Item = Target3>,
        cover: &[Solid],
    ) -> Vec<Self> {
        let kind = kind.into();
        let shot = Shot::new(Ray { from, to }, cover);
        let results = candidates.into_iter().map(|target| shot.try_on(target));
        let mut results: Vec<_> = results.collect();
        results.sort_by_key(TestResult::rank);

        let mut decisions = Vec::new();
        let mut already_hit = BTreeSet::new();
        for &result in &results {
            if result.verdict == Verdict::Hit && already_hit.insert(result.target.id) {
                decisions.push(shot.decide(kind.clone(), Some(result)));
            }
        }
        if decisions.is_empty() {
            decisions.push(shot.decide(kind, results.first().copied()));
        }
        decisions
    }

    /// Where a ray in space ended: on its target, on cover, or at its own far end. Draw the tracer
    /// to here. Nothing, for any other shape.
    pub fn impact(&self) -> Option<Pos3> {
        let (ray, cover) = self.ray()?;
        let solids = self.hitbox().into_iter().chain(cover);
        let first = solids.filter_map(|solid| cast(ray, solid).entry).min();
        Some(first.map_or(ray.to, |share| ray.at(share)))
    }

    /// The target's hitbox, if that is in space.
    pub fn hitbox(&self) -> Option<Solid> {
        Solid::from_parts(self.target_pos?, self.body, self.radius?)
    }

    /// What this decision's geometry gives if its target's entity is `actual`, and not as `drawn`.
    #[doc(hidden)]
    #[must_use]
    pub fn with_target_moved(&self, drawn: Transform, actual: Transform) -> Self {
        let mut moved = self.clone();
        let change = actual - drawn;
        if let Some(hitbox) = self.hitbox() {
            let hitbox = hitbox
                .moved(-Pos3::above(drawn.pos, drawn.height))
                .turned(change.heading)
                .moved(Pos3::above(actual.pos, actual.height));
            let (pos, body, _) = hitbox.into_parts();
            (moved.target_pos, moved.body) = (Some(pos), body);
        } else {
            moved.target_pos = self.target_pos.map(|pos| pos + change.pos);
        }
        moved.judged_again()
    }

    /// [`judged_again`](Self::judged_again), if its shape is a ray in space.
    pub(super) fn cast_again(&self) -> Option<Self> {
        let (ray, cover) = self.ray()?;
        let target = self.target.zip(self.hitbox());
        let target = target.map(|(id, solid)| Target3::new(id, solid).part(self.part));
        let again = Self::nearest_3d(
            self.kind.clone(),
            ray.from,
            ray.to,
            target,
            cover.as_slice(),
        );
        Some(Self {
            data: self.data.clone(),
            ..again
        })
    }

    fn ray(&self) -> Option<(Ray, Option<Solid>)> {
        let Shape::Ray3 { height, to, cover } = self.shape else {
            return None;
        };
        let from = Pos3::above(self.origin, height);
        Some((Ray { from, to }, cover))
    }
}

/// A ray, and the first cover that it enters.
struct Shot {
    ray: Ray,
    stop: Option<(Share, Solid)>,
}

/// How one candidate fared.
#[derive(Clone, Copy)]
struct TestResult {
    target: Target3,
    cast: Cast,
    verdict: Verdict,
}

impl TestResult {
    /// Lowest for the first that is entered, and among misses for the narrowest.
    fn rank(&self) -> (bool, Option<Share>, Reverse<i32>) {
        let entry = self.cast.entry;
        (entry.is_none(), entry, Reverse(self.cast.margin()))
    }
}

impl Shot {
    fn new(ray: Ray, cover: &[Solid]) -> Self {
        let entered = cover
            .iter()
            .filter_map(|&solid| Some((cast(ray, solid).entry?, solid)));
        Self {
            ray,
            stop: entered.min_by_key(|&(entry, _)| entry),
        }
    }

    fn try_on(&self, target: Target3) -> TestResult {
        let cast = cast(self.ray, target.solid);
        let verdict = match (cast.entry, self.stop) {
            (None, _) => Verdict::Miss,
            (Some(entry), Some((stop, _))) if stop < entry => Verdict::Blocked,
            (Some(_), _) => Verdict::Hit,
        };
        TestResult {
            target,
            cast,
            verdict,
        }
    }

    fn decide(&self, kind: Cow<'static, str>, result: Option<TestResult>) -> Decision {
        let Ray { from, to } = self.ray;
        let target = result.map(|result| result.target);
        let parts = target.map(|target| target.solid.into_parts());
        Decision {
            kind,
            verdict: result.map_or(Verdict::Miss, |result| result.verdict),
            origin: from.ground(),
            target: target.map(|target| target.id),
            target_pos: parts.map(|(pos, _, _)| pos),
            margin: result.map(|result| result.cast.margin()),
            distance: target.map(|target| distance_to_core(from, target.solid)),
            radius: parts.map(|(_, _, radius)| radius),
            shape: Shape::Ray3 {
                height: from.z,
                to,
                cover: self.stop.map(|(_, solid)| solid),
            },
            cover: Vec::new(),
            part: target.map_or(0, |target| target.part),
            body: parts.map_or(Body::Circle, |(_, body, _)| body),
            data: DecisionData::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::wire::{pack, unpack};
    use crate::{Heading, Id, Pos, Target};

    const END: Pos3 = Pos3::px(500, 0, 0);
    const WALL: Solid = Solid::boxed(Pos3::px(110, 0, 0), Pos3::px(10, 20, 20));

    fn ball(id: u32, [x, z, radius]: [i32; 3]) -> Target3 {
        Target3::new(Id(id), Solid::sphere(Pos3::px(x, 0, z), radius * 8))
    }

    fn shoot(targets: &[Target3], cover: &[Solid]) -> Decision {
        Decision::nearest_3d("shot", Pos3::ZERO, END, targets.iter().copied(), cover)
    }

    #[test]
    fn the_first_surface_is_hit_though_another_centre_is_nearer() {
        let decision = shoot(&[ball(1, [50, 0, 5]), ball(2, [60, 0, 20])], &[]);
        assert_eq!(decision.hit(), Some(Id(2)));
        assert_eq!(decision.impact(), Some(Pos3::px(40, 0, 0)));
    }

    #[test]
    fn a_miss_names_what_it_came_closest_to() {
        let decision = shoot(&[ball(1, [50, 40, 10]), ball(2, [400, -12, 10])], &[]);
        assert_eq!(
            (decision.verdict, decision.target, decision.margin),
            (Verdict::Miss, Some(Id(2)), Some(-16))
        );
        assert_eq!(decision.impact(), Some(END));
        assert_eq!(shoot(&[], &[]).target, None);
    }

    #[test]
    fn cover_shields_only_what_the_ray_reaches_after_it() {
        let verdict = |place| shoot(&[ball(1, place)], &[WALL]).verdict;
        assert_eq!(
            [[109, 0, 10], [111, 0, 10], [200, 15, 10]].map(verdict),
            [Verdict::Hit, Verdict::Blocked, Verdict::Miss]
        );
        let blocked = shoot(&[ball(1, [200, 0, 10])], &[WALL.moved(END), WALL]);
        assert_eq!(blocked.impact(), Some(Pos3::px(100, 0, 0)));
    }

    #[test]
    fn a_piercing_shot_hits_each_entity_once_until_cover_stops_it() {
        let targets = [
            ball(1, [80, 0, 5]),
            ball(1, [70, 0, 5]).part(1),
            ball(2, [30, 0, 5]),
            ball(3, [200, 0, 5]),
        ];
        let pierce = |targets: &[Target3]| {
            let all = Decision::all_3d("rail", Pos3::ZERO, END, targets.to_vec(), &[WALL]);
            Vec::from_iter(
                all.iter()
                    .map(|it| (it.verdict, it.target.unwrap().0, it.part)),
            )
        };
        assert_eq!(
            pierce(&targets),
            [(Verdict::Hit, 2, 0), (Verdict::Hit, 1, 1)]
        );
        assert_eq!(pierce(&targets[3..]), [(Verdict::Blocked, 3, 0)]);
    }

    #[test]
    fn a_target_that_had_jumped_or_turned_is_judged_where_it_really_was() {
        let arm = Solid::capsule(Pos3::px(200, 0, 0), Pos3::px(0, 10, 0), 16);
        let shot = shoot(&[Target3::new(Id(1), arm)], &[]);
        let drawn = Transform {
            pos: Pos::px(200, 8),
            ..Transform::ZERO
        };
        let verdict = |height, degrees| {
            let heading = Heading::from_degrees(degrees);
            let actual = Transform {
                height,
                heading,
                ..drawn
            };
            shot.with_target_moved(drawn, actual).verdict
        };
        assert_eq!(
            [verdict(0, 0), verdict(17, 0), verdict(0, 90)],
            [Verdict::Hit, Verdict::Miss, Verdict::Miss]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, ..crate::seeded::config() })]

        #[test]
        fn any_decision_survives_the_wire_and_the_log_and_judges_again_to_itself(
            n in prop::array::uniform19(prop_oneof![6 => -300..300, 1 => any::<i32>(), 1 => Just(i32::MIN), 1 => Just(i32::MAX)]),
        ) {
            let [from, to, a, b, c, d] =
                [0, 3, 6, 9, 12, 15].map(|i| Pos3::new(n[i], n[i + 1], n[i + 2]));
            let solids = |centre, half| {
                let turned = Solid::boxed(centre, half).turned(Heading(n[18] as u16));
                [
                    Solid::sphere(centre, n[18]),
                    Solid::capsule(centre, half, n[18]),
                    turned,
                ]
            };
            for solid in solids(a, b) {
                let decision = Decision::nearest_3d(
                    "any",
                    from,
                    to,
                    [Target3::new(Id(1), solid)],
                    &solids(c, d),
                );
                let sent: Decision = unpack(&pack(&decision)).unwrap();
                let logged: Decision =
                    serde_json::from_str(&serde_json::to_string(&sent).unwrap()).unwrap();
                prop_assert_eq!(&logged.judged_again(), &decision);
                prop_assert_eq!(logged.hitbox(), Some(solid));
                prop_assert!(logged.impact().is_some());

                // A flat test takes the two as seen from above.
                let flat = Target {
                    body: decision.body,
                    ..Target::new(Id(1), a.ground(), n[18])
                };
                let from_above =
                    Decision::nearest("any", from.ground(), decision.shape, [flat], &[]);
                prop_assert_eq!(from_above.shape, Shape::Ray { to: to.ground() });
                prop_assert_eq!(from_above.judged_again(), from_above);
            }
        }
    }
}

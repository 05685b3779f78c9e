//! The casts, held against a reference that shares nothing with them: a distance function in
//! floats for each solid, searched along the ray.

use proptest::prelude::*;

use super::*;

type Point = [f64; 3];

fn point(pos: Pos3) -> Point {
    pos.units().map(f64::from)
}

fn norm([x, y, z]: Point) -> f64 {
    x.hypot(y).hypot(z)
}

/// The least value of a convex function on `low..=high`.
fn least(mut low: f64, mut high: f64, function: impl Fn(f64) -> f64) -> f64 {
    for _ in 0..90 {
        let third = (high - low) / 3.0;
        if function(low + third) < function(high - third) {
            high -= third;
        } else {
            low += third;
        }
    }
    function(low)
}

/// How far `at` is beyond each pair of a box's faces.
fn beyond_faces(at: Point, half: Pos3, heading: Heading) -> Point {
    let (sin, cos) = heading.to_radians().sin_cos();
    let own = [at[0] * cos + at[1] * sin, at[1] * cos - at[0] * sin, at[2]];
    array::from_fn(|i| own[i].abs() - point(half)[i].abs())
}

fn to_core(solid: Solid, at: Point) -> f64 {
    let at: Point = array::from_fn(|i| at[i] - point(solid.centre())[i]);
    match solid {
        Solid::Sphere { .. } => norm(at),
        Solid::Capsule { half, .. } => {
            let half = point(half);
            let along: f64 = (0..3).map(|i| at[i] * half[i]).sum();
            let share = (along / norm(half).powi(2).max(1.0)).clamp(-1.0, 1.0);
            norm(array::from_fn(|i| at[i] - half[i] * share))
        }
        Solid::Box { half, heading, .. } => {
            norm(beyond_faces(at, half, heading).map(|beyond| beyond.max(0.0)))
        }
    }
}

/// How much the solid must grow on every side to reach `at`. Negative inside.
fn outside(solid: Solid, at: Point) -> f64 {
    match solid {
        Solid::Sphere { radius, .. } | Solid::Capsule { radius, .. } => {
            to_core(solid, at) - f64::from(radius)
        }
        Solid::Box {
            centre,
            half,
            heading,
        } => {
            let at = array::from_fn(|i| at[i] - point(centre)[i]);
            let [x, y, z] = beyond_faces(at, half, heading);
            x.max(y).max(z)
        }
    }
}

fn check(ray: Ray, solid: Solid) -> Result<(), TestCaseError> {
    let (from, to) = (point(ray.from), point(ray.to));
    let outside_at = |share: f64| {
        let at = array::from_fn(|i| from[i] + (to[i] - from[i]) * share);
        outside(solid, at)
    };
    let depth = -least(0.0, 1.0, outside_at);
    let core = to_core(solid, from);

    // A heading's sine has 30 bits, which tells on lengths of hundreds of millions.
    let size = match solid {
        Solid::Box { half, .. } => norm(point(half)) + depth.abs(),
        _ => 0.0,
    };
    let slack = 0.05 + size * 1e-9;

    let cast = cast(ray, solid);
    let found = cast.depth as f64 / UNIT as f64;
    prop_assert!((found - depth).abs() <= slack, "{found}, not {depth}");
    prop_assert_eq!(cast.margin(), found.ceil() as i32);
    prop_assert_eq!(cast.entry.is_some(), cast.margin() > 0);
    if let Some(Share(entry)) = cast.entry {
        let share = entry as f64 / WHOLE as f64;
        prop_assert!((0.0..=1.0).contains(&share));
        prop_assert!(outside_at(share) <= slack, "enters too soon: {share}");
        let before = least(0.0, share, outside_at);
        prop_assert!(entry == 0 || before >= -slack, "enters too late: {share}");
    }
    let distance = f64::from(distance_to_core(ray.from, solid));
    let error = core.min(i32::MAX.into()) - distance;
    let slack = slack + core * 1e-9;
    prop_assert!(
        (-slack..1.0 + slack).contains(&error),
        "{distance}, not {core}"
    );
    Ok(())
}

fn pos(number: impl Strategy<Value = i32> + Clone) -> impl Strategy<Value = Pos3> {
    prop::array::uniform3(number).prop_map(|[x, y, z]| Pos3::new(x, y, z))
}

fn solid(number: impl Strategy<Value = i32> + Clone) -> impl Strategy<Value = Solid> {
    let heading = prop_oneof![any::<u16>(), (0..8u16).prop_map(|eighth| eighth << 13)];
    let parts = (
        0..3,
        pos(number.clone()),
        pos(number.clone()),
        number,
        heading,
    );
    parts.prop_map(|(form, centre, half, radius, heading)| match form {
        0 => Solid::sphere(centre, radius),
        1 => Solid::capsule(centre, half, radius),
        _ => Solid::boxed(Pos3::ZERO, half)
            .turned(Heading(heading))
            .moved(centre),
    })
}

fn extreme() -> impl Strategy<Value = i32> + Clone {
    prop_oneof![any::<i32>(), Just(i32::MIN), Just(i32::MAX), -2..=2]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, ..crate::seeded::config() })]

    #[test]
    fn casts_agree_with_floats(
        from in pos(-600..600),
        to in pos(-600..600),
        solid in solid(-100..300),
    ) {
        check(Ray { from, to }, solid)?;
    }

    /// Small numbers make for parallels, tangents, and lines of no length.
    #[test]
    fn degenerate_casts_agree_with_floats(
        from in pos(-3..=3),
        to in pos(-3..=3),
        solid in solid(-2..=2),
    ) {
        check(Ray { from, to }, solid)?;
    }

    #[test]
    fn casts_at_the_ends_of_the_world_agree_with_floats(
        from in pos(extreme()),
        to in pos(extreme()),
        solid in solid(extreme()),
    ) {
        check(Ray { from, to }, solid)?;
    }

    #[test]
    fn a_small_solid_is_struck_exactly_from_across_the_world(
        from in pos(extreme()),
        aside in pos(-40..40),
        solid in solid(0..30),
    ) {
        check(Ray { from, to: aside - from }, solid)?;
    }
}

#[test]
fn a_ray_enters_a_sphere_half_a_chord_before_it_passes_the_centre() {
    let ray = Ray {
        from: Pos3::ZERO,
        to: Pos3::new(100, 0, 0),
    };
    let cast = cast(ray, Solid::sphere(Pos3::new(20, 3, 0), 5));
    let entry = cast.entry.map(|share| ray.at(share));
    assert_eq!((cast.margin(), entry), (2, Some(Pos3::new(16, 0, 0))));
}

#[test]
fn a_ray_that_only_grazes_does_not_enter() {
    let centre = Pos3::new(50, 0, 0);
    for solid in [
        Solid::sphere(centre, 10),
        Solid::capsule(centre, Pos3::new(20, 0, 0), 10),
        Solid::capsule(centre, Pos3::new(0, 20, 0), 10),
        Solid::boxed(centre, Pos3::new(10, 10, 10)),
    ] {
        let margin = |z| {
            let (from, to) = (Pos3::new(0, 0, z), Pos3::new(100, 0, z));
            cast(Ray { from, to }, solid).margin()
        };
        assert_eq!([9, 10, 11].map(margin), [1, 0, -1], "{solid:?}");
    }
}

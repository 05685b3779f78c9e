//! Relaying and hole punching, in virtual time: how soon, what is given away, and paths that fail.

use backswing_guest::{ConnectionError, GuestEvent, Way};
use backswing_shared::{Goodbye, Invite, TurnError};

use crate::turn_rig::*;

const SYMMETRIC: [bool; 2] = [true; 2];

fn joining(plan: Plan) -> Homes {
    let mut homes = Homes::new(plan);
    let invite = homes.invite();
    homes.join(&invite);
    homes
}

#[track_caller]
fn playing(plan: Plan, way: Way) -> Homes {
    let mut homes = joining(plan);
    homes.until(|homes| homes.way() == Some(way));
    homes
}

fn behind(are_symmetric: [bool; 2]) -> Plan {
    Plan {
        are_symmetric,
        ..Plan::default()
    }
}

#[test]
fn a_far_guest_is_punched_or_relayed_within_three_seconds() {
    for (are_symmetric, way) in [
        ([false, false], Way::Punched),
        ([true, false], Way::Relayed),
        ([false, true], Way::Relayed),
        (SYMMETRIC, Way::Relayed),
    ] {
        let mut homes = joining(behind(are_symmetric));
        let took = homes.until(|homes| homes.way() == Some(way));
        println!("symmetric {are_symmetric:?}: {way} after {took} s");
        assert!(took < 3.0);

        homes.run_for(3);
        let figures = homes.guest.figures();
        assert_eq!((homes.way(), figures.frozen_frames), (Some(way), 0));
    }
}

#[test]
fn a_hole_is_punched_on_a_lossy_path() {
    for seed in 0..10 {
        let mut homes = joining(Plan {
            loss: 0.05,
            seed,
            ..Plan::default()
        });
        let took = homes.until(|homes| homes.way() == Some(Way::Punched));
        println!("seed {seed}: {took:.2} s");
        assert!(took < 3.0 && homes.connections == 1);
    }
}

#[test]
fn a_guest_goes_back_to_the_relay_when_its_punched_path_fails_and_punches_again_later() {
    let mut homes = playing(Plan::default(), Way::Punched);
    // The relay's address changes meanwhile, and the guest hears of that on the punched path.
    homes.relay.restart();
    homes.run_for(25);

    homes.is_direct_path_up = false;
    let took = homes.until_snapshots_come();
    println!("playing again after {took} s");
    assert!(took < 2.0 && homes.way() == Some(Way::Relayed));

    homes.run_for(3);
    homes.is_direct_path_up = true;
    homes.until(|homes| homes.way() == Some(Way::Punched));
    assert_eq!(homes.connections, 1);
}

#[test]
fn a_guest_keeps_its_connection_when_its_address_changes() {
    for (plan, way) in [
        (Plan::default(), Way::Punched),
        (behind(SYMMETRIC), Way::Relayed),
    ] {
        let mut homes = playing(plan, way);
        homes.run_for(3);
        homes.guest_router.restart();
        let took = homes.until_snapshots_come();
        println!("{way}: playing again after {took} s");
        assert!(took < 4.0);

        homes.run_for(12);
        assert!(homes.until_snapshots_come() < 0.5);
        assert_eq!((homes.way(), homes.connections), (Some(way), 1));
    }
}

#[test]
fn a_relayed_guest_that_the_server_has_cut_off_ends_by_asking_for_a_new_invite() {
    let mut homes = playing(behind(SYMMETRIC), Way::Relayed);
    homes.relay.restart();
    homes.until(|homes| homes.ending.is_some());
    let error = homes.ending.unwrap().unwrap_err();
    assert!(matches!(
        error,
        ConnectionError::Turn(TurnError::HostGone(_))
    ));
    assert!(error.to_string().contains("a new invite is needed"));
}

#[test]
fn the_relay_sees_neither_what_is_said_nor_the_addresses_that_are_swapped() {
    let mut homes = playing(behind(SYMMETRIC), Way::Relayed);
    homes.guest.send("open sesame".to_owned()).unwrap();
    homes.until(|homes| matches!(homes.guest.poll_event(), Some(GuestEvent::Message(_))));
    assert!(homes.direct_packets > 0, "no addresses were swapped");

    let carried = homes.relay.carried.concat();
    for private in [
        &b"open sesame"[..],
        b"Northwind",
        &HOST_PUBLIC_IP,
        &GUEST_PUBLIC_IP,
    ] {
        assert!(!carried.windows(private.len()).any(|part| part == private));
    }
}

#[test]
fn a_guest_with_the_wrong_secret_is_never_told_where_the_host_is() {
    let mut homes = Homes::new(Plan::default());
    // The secret is the token's characters 44 to 65.
    let mut text = homes.invite().to_string();
    let place = text.rfind('/').unwrap() + 55;
    let other = if &text[place..=place] == "A" {
        "B"
    } else {
        "A"
    };
    text.replace_range(place..=place, other);

    homes.join(&text.parse::<Invite>().unwrap());
    homes.run_for(5);
    assert!(matches!(
        homes.ending,
        Some(Err(ConnectionError::Refused(Goodbye::WrongSecret)))
    ));
    assert_eq!(homes.direct_packets, 0);
}

#[test]
fn a_guest_that_declines_to_punch_sends_nothing_to_a_public_address_in_the_invite() {
    let homes = playing(
        Plan {
            punch: [true, false],
            also_at: Some((HOST_PUBLIC_IP, 47600).into()),
            ..Plan::default()
        },
        Way::Relayed,
    );
    assert_eq!(homes.direct_packets, 0);
}

#[test]
fn if_either_end_declines_to_punch_neither_sends_to_the_other() {
    for punch in [[false, true], [true, false]] {
        let plan = Plan {
            punch,
            ..Plan::default()
        };
        let mut homes = playing(plan, Way::Relayed);
        homes.run_for(3);
        assert_eq!((homes.way(), homes.direct_packets), (Some(Way::Relayed), 0));
    }
}

use super::*;

#[track_caller]
fn result(text: &str, handler: &str) -> Value {
    let handled = answer(text).unwrap_or_else(|| panic!("{text} is not answered"));
    assert_eq!(handled.handler, handler, "{text}");
    handled.result
}

#[test]
fn sums_are_exact() {
    for (text, expected) in [
        ("What is (17.5 * 4) - 3^2?", "61"),
        ("0.1 + 0.2", "0.3"),
        ("what’s 1/3 * 3", "1"),
        ("calculate 2/3", "0.6666666666666666666666666667"),
        ("-3^2 + 2^3^2 + 2**-2", "503.25"),
        ("Could you please compute 15% of 1,200.50?", "180.075"),
        ("12 times 12 divided by 8 minus 1e2 =", "-82"),
        ("17 mod 5 × 2\r\n", "4"),
        ("2^100", "1267650600228229401496703205376"),
        ("10^30 / 3", "333333333333333333333333333333"),
        ("5 - 5", "0"),
    ] {
        assert_eq!(result(text, "arithmetic")["result"], expected, "{text}");
    }
}

#[test]
fn a_sum_past_a_limit_says_so() {
    let deep = format!("{}1 + 1{}", "(".repeat(40), ")".repeat(40));
    for (text, cause) in [
        ("1 / (2 - 2)", "zero"),
        ("0^-1", "zero"),
        ("9^9^9", "too large"),
        ("(9^999)^999", "too large"),
        ("1e999 * 1e999 * 1e999", "too large"),
        (&deep, "too deep"),
    ] {
        assert!(result(text, "arithmetic")["error"].as_str().unwrap().contains(cause), "{text}");
    }
}

#[test]
fn units_convert() {
    for (text, value, unit) in [
        ("convert 72 F to C", "22.222222", "c"),
        ("-40°C in degrees Fahrenheit", "-40", "f"),
        ("0 kelvin to celsius", "-273.15", "c"),
        ("How many km are in 5 miles?", "8.04672", "km"),
        ("12 in in cm", "30.48", "cm"),
        ("how many feet in a mile", "5280", "ft"),
        ("what is 2 kg in pounds", "4.409245", "lb"),
        ("1.5 GiB to MB", "1610.612736", "mb"),
        ("1 byte to GiB", "0.000000000931323", "gib"),
    ] {
        assert_eq!(result(text, "unit_convert")["to"], json!({"value": value, "unit": unit}));
    }
}

#[test]
fn days_are_counted() {
    let days = |text| result(text, "date_diff");
    assert_eq!(days("How many days between 2024-03-01 and 2024-02-01?")["days"], 29);
    assert_eq!(days("days from 2027-01-04 to 2026-01-04")["days"], -365);
    assert_eq!(days("days between 2027-02-29 and 2027-03-01")["ok"], false);
}

#[test]
fn broken_json_is_placed_by_line_and_character() {
    let report = |text| result(text, "json_validate");
    assert_eq!(report(r#"Is this valid JSON? {"a": [1, 2]}"#)["valid"], true);
    let broken = report("Validate this JSON:\n```json\n{\n \"é\": 1 \"b\": 2\n}\n```");
    assert_eq!((&broken["line"], &broken["column"]), (&json!(2), &json!(9)));
    assert_eq!(report(r#"validate json {"a": "cut off here"#)["valid"], false);
}

#[test]
fn what_is_only_partly_understood_is_left_alone() {
    for text in [
        "What is 2 + 2, and why?",
        "what is 2 + 2 in base 3",
        "What is 3 + 5!",
        "what is 2^0.5",
        "what is 100 + 5%",
        "what is 1,5 + 2",
        "what is 2 (3)",
        "what is 42",
        "123-45-6789",
        "what is 2027-11-14",
        "555-0132",
        "24/7",
        "1920x1080",
        "+1 555 0132",
        "convert 72 F to C and write a poem",
        "convert 5 pounds to euros",
        "convert 5 kg to km",
        "100 Mb in GB",
        "how many business days between 2027-01-01 and 2027-02-01",
        r#"validate this JSON {"a": 1} and turn it into YAML"#,
        "validate this JSON against my schema",
        "",
    ] {
        assert!(answer(text).is_none(), "{text}");
    }
}

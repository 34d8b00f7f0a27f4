//! The expression language in which the body of a runtime tool is written.

use crewmaster::toolkit::Toolkit;
use crewmaster::{Context, Error, ErrorKind, ExpressionLimits, ToolSource};
use serde_json::{Value, json};

/// A spec with one required parameter for each argument, of that argument's type.
pub fn spec(name: &str, body: &str, arguments: &Value) -> Value {
    let parameter = |(name, value): (&String, &Value)| {
        let types = [
            value.is_null(),
            value.is_boolean(),
            value.is_f64(),
            value.is_number(),
            value.is_string(),
            value.is_array(),
            true,
        ];
        let ty = ["null", "boolean", "number", "integer", "string", "array", "object"]
            [types.iter().position(|is| *is).unwrap()];
        json!({"name": name, "input_type": ty, "description": "A value.", "required": true})
    };
    let parameters: Value = arguments.as_object().unwrap().iter().map(parameter).collect();
    json!({"type": "function", "name": name, "description": "Computes.", "parameters": parameters, "__call__": body})
}

/// Registers `body` as a tool and calls it. Returns `Err` if the body is refused, and otherwise
/// `{"value": ..}` or `{"error_type": ..}`.
pub async fn evaluate(toolkit: &Toolkit, body: &str, arguments: &Value) -> Result<Value, Error> {
    let context = Context::default();
    let call = |name, arguments| {
        let (tools, context) = (toolkit.snapshot(&context), &context);
        async move { tools.call_value(name, arguments, context).await }
    };
    call("RegisterRuntimeTool", json!({"tool_spec": spec("f", body, arguments)})).await?;
    let outcome = call("f", arguments.clone()).await;
    call("UnregisterRuntimeTool", json!({"tool_name": "f"})).await?;
    Ok(match outcome {
        Ok(output) => json!({"value": output.as_json().unwrap()}),
        Err(error) => {
            json!({"error_type": error.output().unwrap_or_else(|| panic!("{body}: {error}")).as_json().unwrap()["error_type"]})
        }
    })
}

#[tokio::test]
async fn each_stored_expression_gives_its_expected_outcome() {
    let (cases, toolkit): (Vec<Value>, _) =
        (serde_json::from_str(include_str!("../cases/expressions.json")).unwrap(), Toolkit::new());
    for case in cases {
        let outcome = evaluate(&toolkit, case["body"].as_str().unwrap(), &case["args"]).await;
        match &case["expect"] {
            expected if expected["rejected"] == true => {
                assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Validation, "{case}")
            }
            expected if expected["runtime_error"] == true => {
                assert_eq!(outcome, Ok(json!({"error_type": case["error_type"]})), "{case}")
            }
            expected => assert_eq!(outcome.as_ref(), Ok(expected), "{case}"),
        }
    }
}

#[tokio::test]
async fn unsupported_syntax_is_refused_by_name() {
    for (body, name) in [
        ("import os", "imports"),
        ("x.real", "attributes"),
        ("open(x)", "`open`"),
        ("y", "`y` is not a declared parameter"),
        ("[i for i in x]", "comprehensions"),
        ("[i * 2 for i in x]", "comprehensions"),
        ("lambda: x", "lambdas"),
        ("f'{x}'", "f-strings"),
        ("'%5d' % x", "`%5d`"),
        ("x is 1", "`is`"),
        ("'\\ud800'", "no character"),
    ] {
        let error = evaluate(&Toolkit::new(), body, &json!({"x": 1})).await.unwrap_err();
        assert!(error.to_string().contains(name), "{body}: {error}");
    }
}

#[tokio::test]
async fn a_result_that_json_cannot_hold_is_a_value_error() {
    for body in
        ["float('nan')", "[-1e999]", "2 ** 64", "-2 ** 63 - 1", "{1: 0, '1': 0}", "(-8) ** 0.5"]
    {
        assert_eq!(
            evaluate(&Toolkit::new(), body, &json!({"x": 1})).await,
            Ok(json!({"error_type": "ValueError"})),
            "{body}"
        );
    }
    let fits =
        evaluate(&Toolkit::new(), "2 ** 64 - 1, {3, 1, 2}, '''a\r\nb'''", &json!({"x": 1})).await;
    assert_eq!(fits, Ok(json!({"value": [u64::MAX, [1, 2, 3], "a\nb"]})));
}

#[tokio::test]
async fn the_work_and_nesting_of_an_expression_are_bounded() {
    let (toolkit, x) = (Toolkit::new(), json!({"x": 1}));
    for body in [
        "9**9**9",
        "2 ** 65536",
        "'a' * 10**10",
        "'a' * 10**100",
        "[[0] * 10**4] * 10**4",
        "[{1: 1}] * 10**5",
        "'%.999999999f' % 1.0",
        "'%s' * 1000 % (('a' * 10**5,) * 1000)",
        "str(['\\0' * 10**7])",
        "list('a' * 10**6)",
        "sum([[0] * 100] * 1000, [])",
        "int('f' * 10**7, 16)",
        "sum([0] * 600000)",
    ] {
        assert_eq!(
            evaluate(&toolkit, body, &x).await,
            Ok(json!({"error_type": "LimitExceeded"})),
            "{body}"
        );
    }
    let nested = |open: &str, close: &str, levels| {
        format!("{}x{}", open.repeat(levels), close.repeat(levels))
    };
    for (open, close) in [
        ("(", ")"),
        ("[", "]"),
        ("{0:", "}"),
        ("-", ""),
        ("not ", ""),
        ("x**", ""),
        ("x if 0 else ", ""),
        ("abs(", ")"),
        ("0 or 1 and 1<1+1*[0,0][", "]"),
    ] {
        assert!(
            evaluate(&toolkit, &nested(open, close, 99), &x).await.unwrap().get("value").is_some(),
            "{open}"
        );
        for levels in [101, 4_000] {
            assert_eq!(
                evaluate(&toolkit, &nested(open, close, levels), &x).await.unwrap_err().kind(),
                ErrorKind::LimitExceeded
            );
        }
    }
    assert_eq!(evaluate(&toolkit, &nested("x+", "", 4_000), &x).await, Ok(json!({"value": 4_001})));
    assert_eq!(
        evaluate(&toolkit, "1 ** 10**99, '' * 10**10, round(5, -10**9)", &x).await,
        Ok(json!({"value": [1, "", 0]}))
    );
    let frugal = Toolkit::new().with_limits(ExpressionLimits::default().steps(3));
    assert_eq!(
        evaluate(&frugal, "x + x + x", &x).await,
        Ok(json!({"error_type": "LimitExceeded"}))
    );
}

"""The public functions and estimators: each reads its arguments and calls the layers below."""

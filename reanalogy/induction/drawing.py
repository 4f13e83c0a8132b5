from reanalogy.induction.verifying import agreed_fact

__all__ = ["agreed_fact"]

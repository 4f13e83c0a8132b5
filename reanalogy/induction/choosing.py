from reanalogy.induction.verifying import beliefs, ranked

__all__ = ["beliefs", "ranked"]

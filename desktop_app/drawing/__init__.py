"""Results and patients' figures as plots and pages."""

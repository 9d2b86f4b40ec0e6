"""The demo's study: drawn radiographs, simulated readers and simulated echocardiography."""

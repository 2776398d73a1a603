from ourocc.launch import launch

launch("ourocc.driver.main", [])

cost=1000 error=0

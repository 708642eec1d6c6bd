@echo off
rem Passes if every item in the price list has a price in whole won.
setlocal enabledelayedexpansion
set failed=0
rem The list is UTF-8. Read in a two-byte code page, a name could swallow its comma.
for /f "tokens=2 delims=:." %%p in ('chcp') do set page=%%p
chcp 65001 >nul
for /f "usebackq skip=1 tokens=1* delims=," %%a in ("site\prices.csv") do (
  set won=-1
  set /a "won=%%b" >nul 2>nul
  if not "!won!"=="%%b" set failed=1
  if !won! lss 0 set failed=1
)
chcp %page% >nul
if %failed%==1 (echo An item has no price in whole won.) else (echo Every price is in whole won.)
exit /b %failed%

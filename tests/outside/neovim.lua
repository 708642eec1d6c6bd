-- Drives the language server from Neovim, set up by the lines in docs/editors.md.
-- Usage, with galpi on PATH: nvim --clean --headless -l tests/outside/neovim.lua

local manual = table.concat(vim.fn.readfile("docs/editors.md"), "\n")
local root = vim.fn.tempname()
vim.fn.mkdir(root .. "/shop/notes", "p")
vim.fn.chdir(root .. "/shop")
for name in pairs(vim.fn.environ()) do
  if name ~= "PATH" and not vim.startswith(name, "VIM") then vim.env[name] = nil end
end
vim.env.HOME, vim.env.USER = root, "tester"

---@param arguments string[]
---@return table
local function galpi(arguments)
  local finished = vim.system({ "galpi", "--json", unpack(arguments) }):wait()
  assert(finished.code == 0, finished.stdout)
  return vim.json.decode(finished.stdout)
end

---@param what string
---@param holds fun(): boolean
local function eventually(what, holds)
  assert(vim.wait(30000, holds, 20), "never: " .. what)
end

---@param line integer From 1.
---@return string
local function line_at(line)
  return vim.fn.getline(line)
end

---@param path string
local function open(path)
  vim.cmd.edit(vim.fn.fnameescape(path))
  eventually("it attaches", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
end

---@param title string The start of a code action's.
local function act(title)
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return vim.startswith(action.title, title) end })
end

galpi({ "init" })
galpi({ "task", "add", "배송비 계산", "--id", "T-fee" })
local task = galpi({ "task", "add", "Checkout", "--id", "T-pay" }).path
vim.fn.writefile({ "Free from 30,000.", "", "## 예외" }, "notes/배송 정책.md")
vim.fn.writefile({ "Also [[배송 정책]]." }, "notes/other.md")
vim.cmd("filetype on")
assert(load(manual:match("```lua\n(.-)```")))()

-- Completion, after an emoji and in Korean.
open("notes/draft.md")
vim.fn.setline(1, "😀 한글 [[정책 ")
vim.fn.cursor(1, #line_at(1))
local client = vim.lsp.get_clients({ bufnr = 0 })[1]
local completed = assert(client:request_sync("textDocument/completion", vim.lsp.util.make_position_params(0, client.offset_encoding), 30000))
vim.lsp.util.apply_text_edits({ completed.result.items[1].textEdit }, vim.api.nvim_get_current_buf(), client.offset_encoding)
assert(line_at(1) == "😀 한글 [[배송 정책]] ", line_at(1))

-- A definition.
vim.fn.setline(2, "[[배송 정책#예외]]")
vim.fn.cursor(2, 3)
vim.lsp.buf.definition()
eventually("it goes to the heading", function() return line_at(vim.fn.line(".")) == "## 예외" end)

-- A rename, with the draft still unsaved.
open("notes/배송 정책.md")
vim.lsp.buf.rename("Delivery")
eventually("the file is renamed", function() return vim.fn.expand("%:t") == "Delivery.md" end)
vim.cmd("silent wall")
assert(vim.deep_equal(vim.fn.readfile("notes/draft.md"), { "😀 한글 [[Delivery]] ", "[[Delivery#예외]]" }))
assert(vim.deep_equal(vim.fn.readfile("notes/other.md"), { "Also [[Delivery]]." }))

-- A diagnostic in unsaved text, and its fix.
open(task)
vim.fn.append(1, "depends_on: [T-fe]")
eventually("the id is flagged", function() return #vim.diagnostic.get(0) == 1 end)
local found = vim.diagnostic.get(0)[1]
assert(line_at(2):sub(found.col + 1, found.end_col) == "T-fe" and found.code == "UNKNOWN_DEPENDENCY", vim.inspect(found))
vim.fn.cursor(2, 1)
act("Change to T-fee")
eventually("it is mended", function() return line_at(2) == "depends_on: [T-fee]" and #vim.diagnostic.get(0) == 0 end)

-- An action, after which the buffer is the file again.
vim.cmd("silent write")
act("Start T-pay")
eventually("the buffer shows it started", function() return vim.fn.search("^status: active$", "nw") > 0 end)
assert(galpi({ "doctor" }).total == 0)

client:stop()
eventually("it exits", function() return client:is_stopped() end)
print("The language server passed in Neovim.\n")
